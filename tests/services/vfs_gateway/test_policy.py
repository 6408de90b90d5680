"""The decision, against the reach table written out in full."""

from itertools import product

import pytest

from chambers_gateway.policy import Actor, Rule, decide
from chambers_gateway.terms import Terms, reach_of
from chambers_vfs.callers import Caller, Run
from chambers_vfs.namespaces import Namespace, Operation
from chambers_vfs.ops import REACHABLE, VERBS, Op, Scope
from chambers_vfs.paths import Path
from tests.support.trust import ALICE, LAWRENCE

REFS = {
    Scope.MATTER: ["m1", "m10", "opened"],
    Scope.FIRM: ["acme", "rival"],
    Scope.ORG: ["acme-group", "rival-group"],
    Scope.USER: ["alice", "bob"],
    Scope.JURISDICTION: ["wales", "scotland"],
}
REACHES = {
    (Scope.MATTER, "m1"): {"m1", "acme", "acme-group", "alice", "wales"},
    (Scope.FIRM, "acme"): {"opened", "acme", "acme-group", "alice", "wales", "scotland"},
    (Scope.ORG, "acme-group"): {"acme-group", "alice", "wales", "scotland"},
    (Scope.USER, "alice"): {"alice", "wales", "scotland"},
    (Scope.JURISDICTION, "scotland"): {"scotland"},
}
EVERY_REF = [ref for refs in REFS.values() for ref in refs]


def namespace(scope, ops=tuple(Op), name="things"):
    return Namespace(name, scope, "", "", {op: Operation() for op in ops})


def run(scope, ref, ops=VERBS):
    access = {"things": frozenset(ops), "matters": frozenset(ops)}
    terms = Terms(
        person=ALICE,
        run_id="r",
        thread_id="t",
        agent=LAWRENCE,
        scope=scope,
        scope_ref=ref,
        access=access,
        jurisdiction="wales",
    )
    return Actor(
        Caller(person=ALICE, run=Run(id="r", agent=LAWRENCE, reach=reach_of(terms, ["opened"]))), access
    )


def allowed(actor, member):
    """Every ref is tried under every scope, so a ref that is taken for one of another scope shows up."""
    return {
        (scope, ref)
        for scope, ref in product(Scope, EVERY_REF)
        if decide(actor, Op.READ, Path("things", ref), namespace(scope), member) is Rule.ALLOWED
        and (scope is not Scope.JURISDICTION or ref in REFS[scope])
    }


@pytest.mark.parametrize(("scope", "ref"), REACHES)
def test_each_scope_reaches_its_row_of_the_table(scope, ref):
    row = {(kind, each) for kind, refs in REFS.items() for each in refs if each in REACHES[scope, ref]}
    without_matters = {(kind, each) for kind, each in row if kind is not Scope.MATTER}

    assert allowed(run(scope, ref), member=True) == row
    assert allowed(run(scope, ref), member=False) == allowed(run(scope, ref), member=None) == without_matters
    assert {kind for kind, _ in row} == REACHABLE[scope]


def test_a_person_sees_only_their_own():
    seen = {ref for _, ref in allowed(Actor(Caller(person=ALICE)), member=False)}

    assert seen == {"acme", "acme-group", "alice", "wales", "scotland"}


def test_an_op_needs_both_the_namespace_and_the_config():
    for op, supported, configured in product(Op, [True, False], [True, False]):
        actor = run(Scope.MATTER, "m1", [each for each in Op if configured or each is not op])
        things = namespace(Scope.MATTER, [each for each in Op if supported or each is not op])

        rule = decide(actor, op, Path("things", "m1"), things, member=True)

        assert (rule is Rule.ALLOWED) == (supported and configured and op in VERBS)


@pytest.mark.parametrize(
    ("path", "member", "rule"),
    [
        ("matters://acme", None, Rule.ALLOWED),
        ("matters://acme/m1", True, Rule.ALLOWED),
        ("matters://acme/m1", False, Rule.NOT_VISIBLE),
        ("matters://acme/m1", None, Rule.MEMBERSHIP_UNKNOWN),
        ("matters://acme/m10", None, Rule.OUT_OF_REACH),
        ("matters://acme/m10/m1", True, Rule.OUT_OF_REACH),
        ("matters://rival/m1", True, Rule.OUT_OF_REACH),
    ],
)
def test_a_matters_own_record_is_in_that_matter(path, member, rule):
    matters = namespace(Scope.FIRM, name="matters")

    assert decide(run(Scope.MATTER, "m1"), Op.READ, Path.parse(path), matters, member) is rule
