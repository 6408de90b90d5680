"""An empty filter, as from an unset variable, is refused. It never stands for the whole firm."""

import pytest
from pydantic import ValidationError

from chambers_cli.main import app
from chambers_client import Chambers
from chambers_core.errors import Invalid
from chambers_vfs.admin import AuditFilter


async def test_the_client_refuses_before_it_calls_a_service():
    def never_used():
        raise AssertionError("The call was sent.")

    async with Chambers(never_used, "token") as chambers:
        calls = [
            (chambers.usage.report, ["matter", "person", "agent", "model", "since", "until"]),
            (lambda **given: chambers.usage.set_cap(0, **given), ["matter"]),
            (chambers.threads.list, ["agent", "scope"]),
        ]
        for call, names in calls:
            for name in names:
                for empty in ("", chambers.matter("")):
                    with pytest.raises(Invalid, match=f"`{name}` is empty"):
                        await call(**{name: empty})


@pytest.mark.parametrize("name", AuditFilter.model_fields)
def test_an_audit_filter_has_no_empty_field(name):
    with pytest.raises(ValidationError, match=name):
        AuditFilter(**{name: ""})


@pytest.mark.parametrize(
    "command",
    [
        "usage --matter",
        "usage --by day --by",
        "cap 0 --matter",
        "audit --person",
        "audit --since",
        "vfs explain notes://m1 --person",
        "vfs list notes://m1 --query",
        "doc accept in.docx -o out.docx --author",
    ],
)
def test_a_command_refuses_an_empty_option(command):
    *before, option = command.split()
    for given in ([option, ""], [f"{option}="]):
        with pytest.raises(Invalid, match=f"{option} is empty"):
            app([*before, *given], standalone_mode=False)
