"""Runs docker-compose.yml, as Compose parses it, as plain processes with two replicas of each service.

Only what a container engine would supply is changed: where volumes are mounted, and what names resolve to.
"""

import json
import os
import random
import re
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import psycopg
import pytest
from psycopg import sql

from chambers.agent.v1 import agent_pb2 as pb
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers.vfs.v1.verbs_pb2 import ListRequest
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_docedit.settings import DocEditSettings
from chambers_gateway.settings import GatewaySettings
from chambers_ops.services import NAMESPACES
from chambers_runtime.settings import RuntimeSettings
from chambers_search.settings import SearchSettings
from chambers_vfs.client import Vfs
from chambers_vfs.kit import AdapterSettings
from chambers_vfs.results import CHUNK_BYTES
from tests.support.commands import BIN
from tests.support.gateway import NEW_MATTER, until_described
from tests.support.messages_api import MessagesApi, reply, text
from tests.support.postgres import new_database
from tests.support.runtime import read_all
from tests.support.trust import free_address

ROOT = Path(__file__).parents[2]
PATH = os.pathsep.join(map(str, [BIN, os.environ["PATH"], ROOT / ".compose/bin", ROOT / ".traefik/bin"]))
SERVICES = ("agent-runtime", "vfs-gateway", "doc-edit", "adapters")


@pytest.fixture(scope="module")
def services():
    if not all(shutil.which(program, path=PATH) for program in ("docker-compose", "traefik")):
        pytest.skip("docker-compose or Traefik is not installed.")
    return read_services({})


def read_services(environment):
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "*", "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=environment | {"PATH": PATH}))[
        "services"
    ]


class Host:
    def __init__(self, services, folder: Path, database: str, api: MessagesApi) -> None:
        self.services, self.folder, self.database, self.api = services, folder, database, api
        self.addresses = {name: [free_address(), free_address()] for name in SERVICES}
        self.addresses |= {"proxy": [free_address()], "secrets": [""], "backup": [""]}

    def popen_arguments(self, name: str, replica: int, command: list[str]) -> dict:
        """Returns `Popen` arguments for a command in that container, which sees only its own volumes."""
        service, root = self.services[name], self.folder / f"{name}-{replica}"
        for volume in service["volumes"]:
            source = self.folder / volume.get("source", f"{root.name}-own")
            source.mkdir(exist_ok=True)
            if not (target := root / volume["target"][1:]).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.symlink_to(source)

        def resolve(found: re.Match) -> str:
            addresses = self.addresses[found[1]]
            return addresses[0] if name == "proxy" else f"ipv4:{','.join(addresses)}"

        def localise(value: str) -> str:
            value = re.sub(r"(?<![\w/])/(secrets|data|config|backups)\b", rf"{root}\g<0>", value)
            value = re.sub(r"(0\.0\.0\.0|127\.0\.0\.1):(7400|8080)$", self.addresses[name][replica], value)
            value = re.sub(rf"({'|'.join(SERVICES)}):7400", resolve, value)
            return value.replace("postgresql://chambers@postgres:5432/chambers", self.database)

        settings = {key: localise(value) for key, value in service.get("environment", {}).items() if value}
        return {
            "args": list(map(localise, command)),
            "env": settings | self.api.environment | {"PATH": PATH},
            "cwd": root,
        }

    def is_healthy(self, name: str, replica: int) -> bool:
        check = self.services[name]["healthcheck"]["test"][1:]
        return not subprocess.run(
            **self.popen_arguments(name, replica, check), capture_output=True
        ).returncode

    def log(self, name: str, replica: int) -> Path:
        return self.folder / f"{name}-{replica}.log"


def require_password(server: str, url: str, password: str) -> None:
    rules = Path(server, "data", "pg_hba.conf")
    rules.write_text(f"local {re.search('test_[0-9a-f]+', url)[0]} all scram-sha-256\n{rules.read_text()}")
    with psycopg.connect(host=server, user="chambers", dbname="postgres", autocommit=True) as connection:
        connection.execute(sql.SQL("ALTER ROLE chambers PASSWORD {}").format(password))
        connection.execute("SELECT pg_reload_conf()")


@pytest.fixture(scope="module")
def host(services, postgres, tmp_path_factory):
    with MessagesApi() as api, ExitStack() as stack:
        host = Host(services, tmp_path_factory.mktemp("compose"), new_database(postgres), api)
        subprocess.run(**host.popen_arguments("secrets", 0, services["secrets"]["command"]), check=True)
        require_password(postgres, host.database, (host.folder / "database/password").read_text())
        running = {}
        for name, replica in [*((name, n) for name in SERVICES for n in (0, 1)), ("proxy", 0)]:
            log = stack.enter_context(host.log(name, replica).open("w"))
            process = subprocess.Popen(
                **host.popen_arguments(name, replica, services[name]["command"]), stderr=log
            )
            running[name, replica] = stack.enter_context(process)
            stack.callback(process.terminate)
        for each, process in running.items():
            while not host.is_healthy(*each):
                assert process.poll() is None, host.log(*each).read_text()
                time.sleep(0.5)
        yield host


@pytest.fixture(scope="module")
def token(host):
    """Creates a token with the command that the docs give."""
    [command] = re.findall(
        r"run --rm secrets (chambers token .*)", (ROOT / "docs/operations/deployment.md").read_text()
    )
    return subprocess.check_output(**host.popen_arguments("secrets", 0, command.split()), text=True).strip()


async def test_a_firm_works_whichever_replica_each_call_reaches(host, token):
    for address in host.addresses["vfs-gateway"]:
        async with connect(address) as channel:
            await until_described(Vfs(channel, token))
    first, second = host.addresses["vfs-gateway"]
    async with connect(first) as one, connect(second) as other:
        here, there = Vfs(one, token), Vfs(other, token)
        matter = (await here.create("matters://acme", NEW_MATTER)).id
        content = random.Random(1).randbytes(4 * CHUNK_BYTES + 1)
        file = await there.upload(f"files://{matter}", "scan.bin", content)
        assert (await here.download(file.path)).content == content
        letter = await here.create(
            f"documents://{matter}", {"title": "Letter", "markdown": "Pay 1 or 2 or 3 or 4."}
        )
        for sum_due in range(1, 5):
            edit = {
                "type": "edit",
                "find": str(sum_due),
                "replace": str(sum_due + 5),
                "explanation": "Agreed.",
            }
            await (here, there)[sum_due % 2].edit(letter.path, {"commands": [edit]})
        assert "Pay 6 or 7 or 8 or 9." in (await here.read(letter.path, {"view": "map"})).text

    host.api.answer_with(reply(text("Hello.")))
    first, second = host.addresses["agent-runtime"]
    async with connect(first) as one, connect(second) as other:
        request = pb.StreamRequest(turn=pb.Turn(agent="lawrence", message="Hello.", scope_ref=matter))
        run = await read_all(AgentServiceStub(one).Stream(request, metadata=bearer_metadata(token)))
        again = AgentServiceStub(other).Attach(
            pb.AttachRequest(run_id=run.start.run_id), metadata=bearer_metadata(token)
        )
        assert run.text == (await read_all(again)).text == "Hello."

    body = ListRequest(path=f"documents://{matter}").SerializeToString()
    async with httpx.AsyncClient(trust_env=False, timeout=60) as browser:
        listed = await browser.post(
            f"http://{host.addresses['proxy'][0]}/chambers.vfs.v1.VfsService/List",
            content=b"\0" + len(body).to_bytes(4) + body,
            headers={"content-type": "application/grpc-web+proto", "authorization": f"Bearer {token}"},
        )
    assert b"Letter" in listed.content


def test_the_documented_backup_runs_and_is_restored(host, postgres):
    page = (ROOT / "docs/operations/deployment.md").read_text()
    backup, restore = (each.split() for each in re.findall(r"run --rm backup (chambers .*)", page))
    subprocess.run(**host.popen_arguments("backup", 0, backup), check=True)
    restored = Host(host.services, host.folder, new_database(postgres), host.api)
    subprocess.run(**restored.popen_arguments("backup", 0, restore), check=True)
    with psycopg.connect(restored.database) as connection:
        assert connection.execute("SELECT count(*) FROM runtime.alembic_version").fetchone()[0]


def test_the_image_has_the_pg_dump_of_the_servers_version(services):
    [installed] = re.findall(r"postgresql-client-(\d+)", (ROOT / "Dockerfile").read_text())
    assert services["postgres"]["image"] == f"postgres:{installed}"


def variables_of(*classes):
    for name, field in (each for settings in classes for each in settings.model_fields.items()):
        alias = field.validation_alias or f"CHAMBERS_{name.upper()}"
        yield from getattr(alias, "choices", [alias])


def test_every_setting_is_either_set_or_passed_through(services):
    classes = {
        "agent-runtime": [RuntimeSettings],
        "vfs-gateway": [GatewaySettings],
        "doc-edit": [DocEditSettings, SearchSettings],
        "adapters": [AdapterSettings, SearchSettings],
    }
    # These follow from how the file runs and connects the services.
    fixed = re.compile("CHAMBERS_(TLS_.*|SUPERVISED|SERVICE_NAME|GATEWAY)")
    given = {name: f"my {name}" for each in classes.values() for name in variables_of(*each)}
    configured = read_services(given)
    for service, settings in classes.items():
        own = {name for name, value in services[service]["environment"].items() if value}
        wanted = {name for name in variables_of(*settings) if name not in own and not fixed.fullmatch(name)}
        assert {
            name for name in wanted if configured[service]["environment"].get(name) != given[name]
        } == set()
    for secret in ("ANTHROPIC_API_KEY", "CHAMBERS_MODEL_HOSTS", "LANGFUSE_SECRET_KEY"):
        assert [name for name, each in configured.items() if given[secret] in str(each)] == ["agent-runtime"]


def test_secrets_are_made_once(host, services):
    def read_secrets():
        return {
            file: file.read_bytes()
            for name in ("public", "database")
            for file in (host.folder / name).iterdir()
        }

    before = read_secrets()
    subprocess.run(**host.popen_arguments("secrets", 0, services["secrets"]["command"]), check=True)
    assert read_secrets() == before


def test_each_private_key_reaches_only_its_holder_and_only_the_proxy_has_a_port(services):
    def mounted_by(volume):
        return {
            name for name, each in services.items() if volume in (v.get("source") for v in each["volumes"])
        }

    assert mounted_by("gateway") == {"secrets", "vfs-gateway"}
    assert mounted_by("runtime") == {"secrets", "agent-runtime"}
    assert mounted_by("identity") == {"secrets"}
    assert [(name, port["host_ip"]) for name in services for port in services[name].get("ports", ())] == [
        ("proxy", "127.0.0.1")
    ]


def test_the_gateway_is_given_every_namespace(services):
    adapters = json.loads(services["vfs-gateway"]["environment"]["CHAMBERS_ADAPTERS"])
    assert adapters == {f"{service}:7400": list(names) for service, names in NAMESPACES.items()}
