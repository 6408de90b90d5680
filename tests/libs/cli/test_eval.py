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
from chambers_ops.demo.sample import agreement
from chambers_runtime.evals.runner import Scorecard
from chambers_runtime.evals.scenarios import SCENARIOS
from tests.support.commands import BIN, environment_with_chambers
from tests.support.langfuse_api import LangfuseApi
from tests.support.manual import DOCS, examples, read_page

SCRIPT = {
    "CHAMBERS_SCRIPT": "tests.services.agent_runtime.evals.answers:script",
    "PYTHONPATH": str(DOCS.parent),
}
UNSET = dict.fromkeys(["ANTHROPIC_API_KEY", "LANGFUSE_BASE_URL", "LANGFUSE_HOST"], "")

RENEWALS_SCRIPT = r"""
import json, re
from chambers_runtime import Call, Step

def script(message):
    days = 0
    for path in re.findall(r"documents://\S+", message):
        [page] = yield Step("", Call("read", path=path))
        days = int(re.search(r"at least (\d+) days", page.text)[1])
    yield Step(json.dumps({"notice_days": days}))
"""
MORE_SCENARIOS = """
mistaken = [EvalCheck("raises", lambda it: it.result.output["days"]), EvalCheck("boolean", lambda it: False)]
own_checks = [checks.output_has("90 days", notice_days=90), *mistaken]
SCENARIOS.append(Scenario("no-document", None, "Well?", own_checks, agent="renewals"))
"""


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


def test_the_manuals_own_agent_and_scenarios_are_scored(tmp_path):
    for source in examples("eval.md", "python"):
        (file := tmp_path / source.splitlines()[0].removeprefix("# ")).parent.mkdir(
            parents=True, exist_ok=True
        )
        file.write_text(source)
    (tmp_path / "contract.docx").write_bytes(agreement())
    (tmp_path / "rehearsal.py").write_text(RENEWALS_SCRIPT)
    with (tmp_path / "scenarios.py").open("a") as file:
        file.write(MORE_SCENARIOS)
    settings = (
        environment_with_chambers() | UNSET | {"CHAMBERS_SCRIPT": "rehearsal:script", "PYTHONPATH": "."}
    )

    command = f"{examples('eval.md', 'sh')[1].strip()} --json"
    done = subprocess.run(command, shell=True, cwd=tmp_path, env=settings, capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (1, "")
    right, wrong = json.loads(done.stdout)["scenarios"]
    assert right["passed"]
    assert {each["name"]: each["fault"] for each in wrong["checks"] if not each["passed"]} == {
        "90 days": "The output's notice_days is 0.",
        "raises": "The check raised KeyError: 'days'",
        "boolean": "The check must return why it fails, or an empty string.",
    }


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("", "set SCENARIOS to a list"),
        ("SCENARIOS = [Scenari()]", "line 2: NameError"),
        ("SCENARIOS = [Scenario('a', None, 'Go.', [])] * 2", "same name"),
        ("Scenario('a', 'contract.docx', 'Go.', [])", "give a Path"),
        ("Scenario('a', Path('absent.docx'), 'Go.', [])", "no file absent.docx"),
        ("Scenario('a', 'nda', 'Go.', [], may_change='5.2')", "give a list"),
        ("Scenario('a', 'nda', 'Go.', [checks.answer_says('finished')])", "two checks"),
    ],
)
def test_a_mistake_in_a_teams_scenarios_is_named(tmp_path, source, advice):
    imports = "from pathlib import Path; from chambers_runtime.evals import Scenario, checks"
    (file := tmp_path / "scenarios.py").write_text(f"{imports}\n{source}")
    with pytest.raises(Invalid, match=advice):
        CliRunner().invoke(app, ["eval", "--list", "--scenarios", str(file)], catch_exceptions=False)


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
    assert f" {len(listed)} pieces" in read_page("eval.md")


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
