"""A stand-in for Langfuse on loopback: its prompts, its scores and its OpenTelemetry endpoint."""

import base64
import gzip
import json
import re
import threading
import uuid
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote, urlsplit

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.stand_in import Handler, StandIn

SECRET_KEY = "sk-lf-stand-in"
_PROMPTS = "/api/public/v2/prompts"
_LABEL = re.compile(r"[a-z0-9_.-]{1,36}")


@dataclass(frozen=True)
class Span:
    trace: str
    id: str
    parent: str
    name: str
    attributes: dict

    def __getitem__(self, name: str):
        return self.attributes.get(f"langfuse.observation.{name}")


class LangfuseApi(StandIn):
    def __init__(self) -> None:
        super().__init__(_Handler)
        # The SDK keeps one client for each public key for as long as the process lives.
        self.public_key = f"pk-lf-{uuid.uuid4()}"
        self.prompts: list[dict] = []
        self.spans: list[Span] = []
        self.scores: list[dict] = []
        self.received: list[bytes] = []
        """Every request whole, uncompressed."""
        self.failing = False
        self.answering = threading.Event()
        """Clear it to hang every request."""
        self.answering.set()

    @property
    def settings(self) -> dict[str, str]:
        return {
            "langfuse_base_url": self.url,
            "langfuse_public_key": self.public_key,
            "langfuse_secret_key": SECRET_KEY,
        }

    @property
    def environment(self) -> dict[str, str]:
        return {name.upper(): value for name, value in self.settings.items()}

    def publish(self, name: str, prompt: object, labels=("production",), type: str = "text") -> dict:
        """A label is on one version at a time."""
        earlier, labels = [each for each in self.prompts if each["name"] == name], [*labels, "latest"]
        for each in earlier:
            each["labels"] = [label for label in each["labels"] if label not in labels]
        version = {
            "name": name,
            "version": len(earlier) + 1,
            "type": type,
            "prompt": prompt,
            "labels": labels,
        }
        self.prompts.append(version | {"config": {}, "tags": []})
        return self.prompts[-1]

    def __exit__(self, *exception: object) -> None:
        self.answering.set()
        super().__exit__(*exception)

    def handle_error(self, *_: object) -> None:
        """Ignores clients that gave up on a hung request."""


class _Handler(Handler):
    server: LangfuseApi

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        body = gzip.decompress(body) if self.headers["content-encoding"] == "gzip" else body
        self.server.received.append(f"{self.requestline}\n{self.headers}".encode() + body)
        self.server.answering.wait()
        status, answer = self._answer(body)
        self.send_json(status, json.dumps(answer))

    do_POST = do_GET

    def _answer(self, body: bytes) -> tuple[int, dict]:
        keys = base64.b64encode(f"{self.server.public_key}:{SECRET_KEY}".encode()).decode()
        url = urlsplit(self.path)
        # A slash in a name must be encoded, or the route is not found.
        route, _, name = url.path.rpartition("/")
        if self.server.failing:
            return 500, {"message": "Internal Server Error"}
        if self.headers["authorization"] != f"Basic {keys}":
            return 401, {"message": "Invalid credentials"}
        if (self.command, route) == ("GET", _PROMPTS):
            return self._prompt(unquote(name), parse_qs(url.query).get("label", ["production"])[0])
        if (self.command, url.path) == ("POST", _PROMPTS):
            return self._create(json.loads(body))
        if (self.command, url.path) == ("POST", "/api/public/otel/v1/traces"):
            return self._ingest(body)
        if (self.command, url.path) == ("POST", "/api/public/scores"):
            return self._score(json.loads(body))
        return 404, {"message": "Not found"}

    def _score(self, batch: list[dict]) -> tuple[int, dict]:
        good = [
            each
            for each in batch
            if each.get("name") and each.get("traceId") and "value" in each
            if each.get("dataType") != "BOOLEAN" or each["value"] in (0, 1)
        ]
        self.server.scores += good
        if rejected := len(batch) - len(good):
            errors = [{"message": "Invalid request data"}] * rejected
            return 207, {"accepted": len(good), "rejected": rejected, "errors": errors}
        return 202, {"message": "Accepted"}

    def _prompt(self, name: str, label: str) -> tuple[int, dict]:
        for each in self.server.prompts:
            if each["name"] == name and label in each["labels"]:
                return 200, each
        return 404, {"message": "Prompt not found", "error": "LangfuseNotFoundError"}

    def _create(self, asked: dict) -> tuple[int, dict]:
        labels = asked.get("labels") or []
        if not (
            asked.get("name") and isinstance(asked.get("prompt"), str) and all(map(_LABEL.fullmatch, labels))
        ):
            return 400, {"message": "Invalid request data"}
        return 201, self.server.publish(asked["name"], asked["prompt"], labels)

    def _ingest(self, body: bytes) -> tuple[int, dict]:
        if self.headers["content-type"] != "application/x-protobuf":
            return 400, {"message": "Invalid content type"}
        resources = ExportTraceServiceRequest.FromString(body).resource_spans
        for span in (span for each in resources for scope in each.scope_spans for span in scope.spans):
            attributes = {
                each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes
            }
            ids = (span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex())
            self.server.spans.append(Span(*ids, span.name, attributes))
        return 200, {}
