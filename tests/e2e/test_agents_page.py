"""Runs the examples of the agent tutorial and reference."""

import re
import subprocess

import grpc

from chambers.agent.v1.agent_pb2 import ListAgentsRequest
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers_cli.options import DEFAULT_DATA
from chambers_core.rpc.channels import bearer_metadata
from chambers_ops.keys import LocalKeys
from tests.support.manual import examples


def test_the_examples_do_what_the_page_says(terminal):
    for source in examples("agent.md", "python") + examples("agents.md", "python"):
        file = terminal.folder / source.splitlines()[0].removeprefix("# ")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source)
    serve, ask = examples("agent.md", "sh")
    [open_matter] = examples("quickstart.md", "sh")
    environment = terminal.environment(has_key=False)
    options = {"shell": True, "cwd": terminal.folder, "text": True}

    with subprocess.Popen(f"exec env {serve}", env=environment, stdout=subprocess.PIPE, **options) as server:
        try:
            [address] = re.findall(r"agent-runtime=(\S+)", server.stdout.readline())
            printed = subprocess.check_output(open_matter + ask, env=environment, **options)
            token = LocalKeys.ensure(terminal.folder / DEFAULT_DATA).person_token("ada", "acme").token
            with grpc.insecure_channel(address) as channel:
                listed = AgentServiceStub(channel).ListAgents(
                    ListAgentsRequest(), metadata=bearer_metadata(token)
                )
        finally:
            server.terminate()

    tested = subprocess.check_output("python -m pytest agents/summariser", env=environment, **options)

    assert "1 passed" in tested
    assert "The note says: She would settle.\n\nContinue with" in printed
    assert {"summariser", "diarist", "reviewer"} <= {
        agent.slug for agent in listed.agents if not agent.disabled_reason
    }
