# Chambers on one host. See docs/operations/deployment.md.
#
#   docker compose up --build --wait --scale doc-edit=2
name: chambers

x-image: &image
  build: .
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *image
  init: true
  restart: unless-stopped
  # Longer than CHAMBERS_DRAIN_SECONDS.
  stop_grace_period: 20s
  tmpfs: [/tmp]
  depends_on:
    postgres: { condition: service_healthy }
  healthcheck:
    test: [CMD, python, -m, chambers_core.probe, "127.0.0.1:7400"]
    interval: 15s
    timeout: 10s
    start_period: 60s

x-settings: &settings
  CHAMBERS_LISTEN: 0.0.0.0:7400
  # These calls never leave the host's private network, and no service's port is published.
  CHAMBERS_TLS_BY_MESH: "true"
  CHAMBERS_DATA: /data
  CHAMBERS_DATABASE: postgresql://chambers@postgres:5432/chambers
  PGPASSFILE: /secrets/database/pgpass
  CHAMBERS_GATEWAY_PUBLIC_KEY: /secrets/public/gateway.pub
  # A name with no value is passed through from the shell or from .env, if it is set there.
  <<: {
    CHAMBERS_CALLS_PER_FIRM, CHAMBERS_CALLS_PER_PERSON, CHAMBERS_CONNECTION_SECONDS, CHAMBERS_DRAIN_SECONDS,
    CHAMBERS_LOG_LEVEL, CHAMBERS_SEARCH_CACHE_BYTES, CHAMBERS_SEARCH_MODEL, CHAMBERS_UPLOADS_PER_FIRM,
    CHAMBERS_UPLOADS_PER_PERSON, CHAMBERS_UPLOADS_SCHEMA,
    CHAMBERS_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_HEADERS, OTEL_RESOURCE_ATTRIBUTES, OTEL_TRACES_SAMPLER,
    OTEL_TRACES_SAMPLER_ARG,
  }

x-runtime-settings: &runtime-settings {
  CHAMBERS_MODEL, CHAMBERS_FALLBACK_MODEL, CHAMBERS_MODEL_HOSTS, CHAMBERS_MODEL_RETRY_SECONDS,
  CHAMBERS_MODEL_STALL_SECONDS, CHAMBERS_SCRIPT, ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, ANTHROPIC_BASE_URL,
  ANTHROPIC_CUSTOM_HEADERS, AWS_ACCESS_KEY_ID, AWS_BEARER_TOKEN_BEDROCK, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN,
  GOOGLE_APPLICATION_CREDENTIALS,

  CHAMBERS_LANGFUSE_CONTENT, CHAMBERS_LANGFUSE_REFRESH_SECONDS, LANGFUSE_BASE_URL, LANGFUSE_HOST,
  LANGFUSE_PUBLIC_KEY, LANGFUSE_SECRET_KEY, LANGFUSE_FLUSH_AT, LANGFUSE_FLUSH_INTERVAL, LANGFUSE_OTEL_COMPRESSION,
  LANGFUSE_OTEL_MAX_BATCH_SIZE_BYTES, LANGFUSE_OTEL_TRACES_EXPORT_PATH, LANGFUSE_RELEASE, LANGFUSE_SAMPLE_RATE,
  LANGFUSE_TRACING_ENABLED, LANGFUSE_TRACING_ENVIRONMENT,

  CHAMBERS_AGENTS, CHAMBERS_AUTHORITIES, CHAMBERS_COURTLISTENER_TOKENS, CHAMBERS_COURTLISTENER_URL,
  CHAMBERS_CHILD_RUNS, CHAMBERS_CHILD_RUNS_PER_FIRM, CHAMBERS_COMPACT_AT_TOKENS, CHAMBERS_HEARTBEAT_SECONDS,
  CHAMBERS_LEASE_SECONDS, CHAMBERS_RUNS_PER_FIRM, CHAMBERS_RUNS_PER_PERSON, CHAMBERS_UNHEARD_SECONDS,
}

x-issuers: &issuers
  CHAMBERS_ISSUERS: >-
    ${CHAMBERS_ISSUERS:-[{"issuer": "chambers-local", "public_key": "/secrets/public/identity.pub", "firms": "any"}]}

services:
  agent-runtime:
    <<: *service
    command: [python, -m, chambers_runtime]
    environment:
      <<: [*settings, *issuers, *runtime-settings]
      CHAMBERS_GATEWAY: vfs-gateway:7400
      CHAMBERS_DOC_EDIT: doc-edit:7400
      CHAMBERS_RUNTIME_KEY: /secrets/runtime/runtime.key
    # Each replica has its own /data. Nothing in it needs to be kept.
    volumes: [/data, "public:/secrets/public:ro", "database:/secrets/database:ro", "runtime:/secrets/runtime:ro"]

  vfs-gateway:
    <<: *service
    command: [python, -m, chambers_gateway]
    environment:
      <<: [*settings, *issuers]
      CHAMBERS_GATEWAY_KEY: /secrets/gateway/gateway.key
      CHAMBERS_RUNTIME_PUBLIC_KEY: /secrets/public/runtime.pub
      CHAMBERS_ADAPTERS_FILE:
      CHAMBERS_CALLS_PER_ADAPTER:
      CHAMBERS_ADAPTERS: >-
        {"agent-runtime:7400": ["tables", "threads"], "doc-edit:7400": ["documents"],
        "adapters:7400": ["artifacts", "calls", "contacts", "emails", "feeagreements", "files", "forms",
        "keydates", "matters", "messages", "notes", "parties", "precedents", "quotes", "tasks"]}
    volumes: [/data, "public:/secrets/public:ro", "database:/secrets/database:ro", "gateway:/secrets/gateway:ro"]

  doc-edit:
    <<: *service
    command: [python, -m, chambers_docedit]
    environment:
      <<: *settings
      CHAMBERS_GATEWAY: vfs-gateway:7400
      CHAMBERS_CONVERSION_PROCESSES:
      CHAMBERS_DOCUMENT_CACHE_BYTES:
      CHAMBERS_DOCUMENT_GROWTH_BYTES:
      CHAMBERS_EXPORTS_PER_FIRM:
      CHAMBERS_EXPORTS_PER_PERSON:
    volumes: [/data, "public:/secrets/public:ro", "database:/secrets/database:ro"]

  adapters:
    <<: *service
    command: [python, -m, chambers_adapters]
    environment: *settings
    volumes: [/data, "public:/secrets/public:ro", "database:/secrets/database:ro"]

  # This runs only on request: docker compose run --rm backup chambers backup /backups/monday
  backup:
    <<: *image
    profiles: [tools]
    environment: *settings
    depends_on:
      postgres: { condition: service_healthy }
    tmpfs: [/tmp]
    volumes: [/data, "backups:/backups", "database:/secrets/database:ro"]

  proxy:
    image: traefik:v3.7
    user: "65534"
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    command: [traefik]
    env_file: deploy/traefik.env
    environment:
      TRAEFIK_PROVIDERS_FILE_FILENAME: /config/routes.yml
      TRAEFIK_ENTRYPOINTS_WEB_ADDRESS: 0.0.0.0:8080
      TRAEFIK_PING_ENTRYPOINT: web
      CHAMBERS_RUNTIME: agent-runtime:7400
      CHAMBERS_GATEWAY: vfs-gateway:7400
      CHAMBERS_DOC_EDIT: doc-edit:7400
      CHAMBERS_ORIGINS: ${CHAMBERS_ORIGINS:-http://localhost:8080}
    volumes: ["./deploy:/config:ro"]
    # This is plain HTTP, so it is published only on loopback. Put a proxy that terminates TLS in front of it.
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, traefik, healthcheck]
      interval: 15s

  postgres:
    # The Dockerfile installs the pg_dump of this major version.
    image: postgres:15
    restart: unless-stopped
    # Each replica of a service uses up to 18 connections.
    command: [postgres, -c, max_connections=400]
    shm_size: 256m
    environment:
      POSTGRES_USER: chambers
      POSTGRES_PASSWORD_FILE: /secrets/database/password
    volumes: ["postgres:/var/lib/postgresql/data", "database:/secrets/database:ro"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      # This uses TCP, since PostgreSQL answers on its Unix socket while it is still initialising.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=chambers]
      interval: 5s
      start_period: 60s

  secrets:
    <<: *image
    command: [python, -m, chambers_cli.provisioning, /secrets]
    network_mode: none
    volumes:
      - public:/secrets/public
      - database:/secrets/database
      - gateway:/secrets/gateway
      - runtime:/secrets/runtime
      - identity:/secrets/identity

volumes:
  postgres:
  backups:
  public:
  database:
  gateway:
  runtime:
  identity:
