from pathlib import Path

import pytest
from pydantic import ValidationError

from chambers_core.auth.people import Principal
from chambers_core.errors import Invalid
from chambers_runtime import FIRM_VFS, MATTER_VFS, define_agent
from chambers_vfs.namespaces import Catalogue, Namespace, Operation
from chambers_vfs.ops import Op, Scope


def namespace(name: str, scope: Scope, ops: str) -> tuple[str, Namespace]:
    return name, Namespace(name, scope, "a team", "", {Op(op): Operation() for op in ops.split()})


CATALOGUE = Catalogue(
    dict(
        [
            namespace("documents", Scope.MATTER, "read stat edit upload"),
            namespace("quotes", Scope.MATTER, "read"),
            namespace("precedents", Scope.FIRM, "list read"),
            namespace("matters", Scope.FIRM, "create read"),
        ]
    ),
    pending=("notes",),
)


def access(vfs, scope="matter") -> dict[str, str]:
    resolved = define_agent(slug="clerk", prompt="Help.", scope=scope, vfs=vfs).access(CATALOGUE)
    return {name: " ".join(sorted(ops)) for name, ops in resolved.items()}


def test_an_agent_defaults_to_the_least_access_and_cannot_be_changed():
    agent = define_agent(slug="clerk", prompt="Help.")
    assert (agent.name, agent.scope, agent.max_steps, agent.model) == ("clerk", Scope.USER, 20, None)
    assert (agent.access(CATALOGUE), agent.principals) == ({}, set(Principal))
    with pytest.raises(ValidationError):
        agent.scope = Scope.FIRM


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("slug", "Clerk 1"),
        ("prompt", " "),
        ("prompt", Path("absent.md")),
        ("name", ""),
        ("model", "claude-sonnet-4-6"),
        ("principals", []),
        ("principals", "admin"),
        ("principals", ["partner"]),
        ("scope", "client"),
        ("vfs", ["documents"]),
        ("vfs", {"documents": "read"}),
        ("vfs", {"documents": ["upload"]}),
        ("max_steps", 0),
        ("max_steps", 21),
        ("params", dict),
        ("output", "json"),
        ("tools", [lambda run: 1]),
        ("tools", ["read"]),
        ("citations", "yes"),
        ("hooks", [print]),
        ("approval", ["create"]),
        ("token_budget", 0),
        ("thread", None),
    ],
)
def test_a_mistake_names_the_agent_and_the_field(field, value):
    with pytest.raises(Invalid, match=rf"The agent '[cC]lerk.*' is wrongly defined: {field}\b"):
        define_agent(**{"slug": "clerk", "prompt": "Help.", field: value})


@pytest.mark.parametrize(
    ("vfs", "expected"),
    [
        ({"documents": ["read"]}, {"documents": "read"}),
        ({"quotes": ["read"], "notes": ["create"]}, {"quotes": "read"}),
        (MATTER_VFS, {"documents": "edit read stat", "quotes": "read"}),
        (MATTER_VFS.without("quotes", "notes"), {"documents": "edit read stat"}),
        (MATTER_VFS.readonly("documents"), {"documents": "read stat", "quotes": "read"}),
        (
            MATTER_VFS.only("quotes").with_(FIRM_VFS.only("precedents")),
            {"quotes": "read", "precedents": "list read"},
        ),
        (
            FIRM_VFS.only("matters").readonly("matters").with_({"matters": ["create"]}),
            {"matters": "create read"},
        ),
    ],
)
def test_a_config_resolves_against_the_catalogue(vfs, expected):
    assert access(vfs) == expected


@pytest.mark.parametrize(
    ("vfs", "scope", "words"),
    [
        (MATTER_VFS.without("quote"), "matter", "choose from documents, quotes"),
        (MATTER_VFS.readonly("document"), "matter", "choose from documents, quotes"),
        ({"quote": ["read"]}, "matter", "no namespace 'quote'"),
        ({"quotes": ["edit"]}, "matter", "quotes has no edit"),
        ({"documents": ["read"]}, "user", "can never reach documents"),
    ],
)
def test_a_config_that_does_not_fit_the_catalogue_is_refused(vfs, scope, words):
    with pytest.raises(Invalid, match=f"'clerk' is wrongly defined: vfs: .*{words}"):
        access(vfs, scope)


def test_readonly_must_name_a_namespace():
    with pytest.raises(Invalid, match="names no namespace"):
        MATTER_VFS.readonly()
