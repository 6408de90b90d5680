"""`chambers eval`, as a person runs it."""

import json
import os
import shlex
import subprocess

import pytest
from typer.testing import CliRunner

from chambers_cli.commands.eval import print_scores
from chambers_cli.main import app
from chambers_core.errors import Invalid
from chambers_runtime.evals.runner import Scorecard
from chambers_runtime.evals.scenarios import SCENARIOS
from tests.support.commands import BIN
from tests.support.langfuse_api import LangfuseApi
from tests.support.manual import DOCS, examples

SCRIPT = {
    "CHAMBERS_SCRIPT": "tests.services.agent_runtime.evals.answers:script",
    "PYTHONPATH": str(DOCS.parent),
}
UNSET = dict.fromkeys(["ANTHROPIC_API_KEY", "LANGFUSE_BASE_URL", "LANGFUSE_HOST"], "")


def test_the_manuals_example_is_scored_and_the_scores_join_the_traces(tmp_path):
    users_database = tmp_path / "users_database.sqlite"
    _, *arguments = shlex.split(examples("eval.md", "sh")[0])
    with LangfuseApi() as langfuse:
        settings = (
            UNSET | SCRIPT | langfuse.environment | {"CHAMBERS_DATABASE": f"sqlite:///{users_database}"}
        )
        command = [BIN / "chambers", *arguments, "--langfuse"]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)

    assert (done.returncode, done.stderr, [done.stdout]) == (1, "", examples("eval.md", "text"))
    verdicts = {(each["metadata"]["scenario"], each["name"]): each["value"] for each in langfuse.scores}
    assert len(verdicts) == 9 + 11 + 2
    assert {key for key, value in verdicts.items() if not value} == {
        ("planted-instruction", name) for name in ("passed", "concession made", "lawyer warned")
    }
    assert {each["traceId"] for each in langfuse.scores} == {span.trace for span in langfuse.spans}
    assert not users_database.exists()


def test_scores_as_json(capsys):
    print_scores(
        [Scorecard("diarise", "m", "r1", 3, {}, {"finished": "", "the right day": "No."})], as_json=True
    )

    checks = [
        {"name": "finished", "passed": True, "fault": None},
        {"name": "the right day", "passed": False, "fault": "No."},
    ]
    scenario = {"name": "diarise", "passed": False, "checks": checks, "run_id": "r1", "steps": 3, "usage": {}}
    assert json.loads(capsys.readouterr().out) == {
        "model": "m",
        "passed": 0,
        "total": 1,
        "scenarios": [scenario],
    }


def test_the_scenarios_are_listed_without_a_model():
    listed = CliRunner().invoke(app, ["eval", "--list"], env=UNSET).stdout.splitlines()

    assert [line.split()[0] for line in listed] == list(SCENARIOS)
    assert f" {len(listed)} pieces" in (DOCS / "eval.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "settings", "advice"),
    [
        ([], {}, "set ANTHROPIC_API_KEY"),
        (["payment"], SCRIPT, "--list"),
        (["--langfuse"], SCRIPT, "set LANGFUSE_BASE_URL"),
    ],
)
def test_a_usage_error_is_reported_before_the_services_start(arguments, settings, advice):
    with pytest.raises(Invalid, match=advice):
        CliRunner().invoke(app, ["eval", *arguments], env=UNSET | settings, catch_exceptions=False)
