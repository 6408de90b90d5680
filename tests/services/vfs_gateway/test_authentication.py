import time

import pytest

from chambers.adapter.v1 import adapter_pb2, adapter_pb2_grpc, membership_pb2, membership_pb2_grpc
from chambers.vfs.v1 import oversight_pb2, staffing_pb2, verbs_pb2, vfs_pb2, vfs_pb2_grpc
from chambers_adapters import app as adapters_app
from chambers_core.auth.people import PersonToken
from chambers_core.auth.tokens import Grant, RuntimeCredential
from chambers_core.errors import Conflict, Denied, Invalid, Unauthenticated
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.admin import AuditFilter
from chambers_vfs.client import Vfs
from chambers_vfs.kit import serve
from chambers_vfs.ops import VERBS, Op, Scope
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Caller, DescribeCredential, MembershipCredential, Ticket
from tests.support.postgres import on_both_databases
from tests.support.trust import ADMIN, ALICE, BOB

KINDS = {
    "person": (
        "identity",
        PersonToken(iss="chambers-local", sub="alice", firm="acme", org="o", principal="lawyer"),
    ),
    "runtime": ("runtime", RuntimeCredential()),
    "grant": ("gateway", Grant(firm="acme", run_id="run-1")),
    "ticket": ("gateway", Ticket(caller=Caller(person=ALICE), op=Op.LIST, path=Path("matters", "acme"))),
    "person's ticket": (
        "gateway",
        Ticket(caller=Caller(person=ALICE), op=Op.READ, path=Path("memos", "m", ("a",)), direct=True),
    ),
    "describe": ("gateway", DescribeCredential()),
    "membership": ("gateway", MembershipCredential(firm="acme", person="alice")),
}
ACCEPTED_KINDS = {
    "a verb": {"person", "grant"},
    "GetCatalogue": {"person", "grant", "runtime"},
    "GetTicket": {"person"},
    "CheckTicket": {"person's ticket"},
    "CheckAccess": {"person"},
    "Explain": {"person"},
    "ListAudit": {"person"},
    "Assign": {"person"},
    "CheckMatters": {"person"},
    "CheckMatters for a run": {"runtime"},
    "the adapter's Assign": {"ticket"},
    "OpenGrant": {"runtime"},
    "OpenGrant's person": {"person"},
    "RenewGrant": {"runtime"},
    "AuthorizeCap": {"runtime"},
    "OpenOwnGrant": {"person"},
    "an adapter's verb": {"ticket"},
    "Describe": {"describe"},
    "Check": {"membership"},
}


@pytest.fixture
async def entry_points(gateway, matter, trust, tmp_path):
    """Every place that takes a token, as a function that tries one there."""
    await gateway.run(Scope.MATTER, matter, {"matters": [Op.LIST], "memos": VERBS}, run_id="run-1")
    vfs, listing = vfs_pb2_grpc.VfsServiceStub(gateway.channel), verbs_pb2.ListRequest(path="matters://acme")
    ticket = vfs_pb2.GetTicketRequest(path=f"memos://{matter}/advice", op=Op.READ.to_proto())

    assigning = staffing_pb2.AssignRequest(matter=matter, person="bob", change="CHANGE_ADD", request_id="r")

    def opening(person_token):
        return vfs_pb2.OpenGrantRequest(
            person_token=person_token,
            run_id=str(time.time_ns()),
            agent_slug="a",
            agent_name="A",
            scope=Scope.USER.to_proto(),
        )

    def entry_point(rpc, request):
        return lambda token: rpc(request, metadata=bearer_metadata(token) if token else ())

    async with (
        adapters_app.start(trust.adapter_settings(tmp_path / "alone")) as address,
        connect(address) as direct,
    ):
        adapter = adapter_pb2_grpc.AdapterServiceStub(direct)
        yield {
            "a verb": entry_point(vfs.List, listing),
            "GetCatalogue": entry_point(vfs.GetCatalogue, vfs_pb2.GetCatalogueRequest()),
            "GetTicket": entry_point(vfs.GetTicket, ticket),
            "CheckTicket": entry_point(vfs.CheckTicket, vfs_pb2.CheckTicketRequest()),
            "CheckAccess": entry_point(vfs.CheckAccess, vfs_pb2.CheckAccessRequest(path=ticket.path)),
            "Explain": entry_point(vfs.Explain, oversight_pb2.ExplainRequest(path=ticket.path, op=ticket.op)),
            "ListAudit": entry_point(vfs.ListAudit, oversight_pb2.ListAuditRequest()),
            "Assign": entry_point(vfs.Assign, assigning),
            "CheckMatters": entry_point(vfs.CheckMatters, oversight_pb2.CheckMattersRequest()),
            "CheckMatters for a run": entry_point(
                vfs.CheckMatters, oversight_pb2.CheckMattersRequest(run={"firm": "acme", "run_id": "run-1"})
            ),
            "the adapter's Assign": entry_point(
                membership_pb2_grpc.MembershipServiceStub(direct).Assign, assigning
            ),
            "OpenGrant": entry_point(vfs.OpenGrant, opening(trust.token())),
            "OpenGrant's person": lambda token: entry_point(vfs.OpenGrant, opening(token))(
                trust.sign(*KINDS["runtime"])
            ),
            "RenewGrant": entry_point(vfs.RenewGrant, vfs_pb2.RenewGrantRequest(firm="acme", run_id="run-1")),
            "AuthorizeCap": entry_point(
                vfs.AuthorizeCap, vfs_pb2.AuthorizeCapRequest(person_token=trust.token())
            ),
            "OpenOwnGrant": entry_point(
                vfs.OpenOwnGrant, vfs_pb2.OpenOwnGrantRequest(session_id="s", matter=matter)
            ),
            "an adapter's verb": entry_point(adapter.List, listing),
            "Describe": entry_point(adapter.Describe, adapter_pb2.DescribeRequest()),
            "Check": entry_point(
                membership_pb2_grpc.MembershipServiceStub(direct).Check,
                membership_pb2.CheckRequest(matter="m"),
            ),
        }


async def accepted(entry_point, tokens: dict[str, str]) -> set[str]:
    names = set(tokens)
    for name, token in tokens.items():
        try:
            with translate_errors("the service"):
                await entry_point(token)
        except Unauthenticated:
            names.remove(name)
        except Denied:
            pass  # The token was accepted, but its holder may not do that.
    return names


async def test_no_kind_of_token_is_accepted_as_another(entry_points, trust):
    tokens = {kind: trust.sign(*KINDS[kind]) for kind in KINDS}

    assert {
        name: await accepted(entry_point, tokens) for name, entry_point in entry_points.items()
    } == ACCEPTED_KINDS


async def test_missing_expired_and_wrongly_signed_tokens_are_refused(entry_points, trust):
    tokens = {"none": "", "not a token": "letmein", "dots": "a.b.c"}
    for kind, (holder, claims) in KINDS.items():
        tokens[f"expired {kind}"] = trust.sign(holder, claims, lifetime=-1)
        for other in {"identity", "runtime", "gateway"} - {holder}:
            tokens[f"{kind} signed by {other}"] = trust.sign(other, claims)

    assert {name: await accepted(entry_point, tokens) for name, entry_point in entry_points.items()} == {
        name: set() for name in ACCEPTED_KINDS
    } | {"CheckTicket": {"expired person's ticket"}}


@on_both_databases
async def test_a_grant_without_a_stored_run_is_refused(gateway, matter, trust):
    await gateway.run(Scope.MATTER, matter, {"memos": VERBS}, run_id="run-1")

    for grant in (Grant(firm="acme", run_id="run-2"), Grant(firm="rival", run_id="run-1")):
        with pytest.raises(Unauthenticated, match="no record"):
            await Vfs(gateway.channel, trust.sign("gateway", grant)).list(f"memos://{matter}")
        with pytest.raises(Unauthenticated, match="no record"):
            await gateway.grants.renew(grant.firm, grant.run_id)


async def test_a_grant_renews_until_its_person_must_come_back(gateway, matter):
    await gateway.run(Scope.MATTER, matter, {"memos": VERBS}, run_id="run-1")
    assert gateway.sql("SELECT * FROM runs")[0]["renewable_until"] == pytest.approx(
        time.time() + 86400, abs=60
    )

    gateway.sql(f"UPDATE runs SET renewable_until = {time.time() + 100}")
    last = await gateway.grants.renew("acme", "run-1")
    assert last.expires_at <= time.time() + 100
    await Vfs(gateway.channel, last.token).list(f"memos://{matter}")

    gateway.sql(f"UPDATE runs SET renewable_until = {time.time()}")
    with pytest.raises(Unauthenticated, match="24 hours"):
        await gateway.grants.renew("acme", "run-1")

    await gateway.run(Scope.MATTER, matter, {"memos": VERBS}, run_id="run-1")
    await gateway.grants.renew("acme", "run-1")


async def test_the_client_renews_a_grant_that_is_about_to_expire(gateway, matter, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Grant, "LIFETIME_SECONDS", 0)
        run = await gateway.run(Scope.MATTER, matter, {"memos": VERBS})

    assert (await run.vfs.read(f"memos://{matter}/advice")).text == "Settle."


@on_both_databases
async def test_a_run_id_cannot_be_reopened_on_other_terms(gateway):
    await gateway.run(Scope.USER, "", {"memos": [Op.READ]}, run_id="run-1")
    renamed = ALICE.model_copy(update={"name": "Alice Brandt"})
    await gateway.run(Scope.USER, "", {"memos": [Op.READ]}, run_id="run-1", who=renamed)

    with pytest.raises(Conflict):
        await gateway.run(Scope.USER, "", {"memos": VERBS}, run_id="run-1")
    with pytest.raises(Conflict):
        await gateway.run(Scope.USER, "", {"memos": [Op.READ]}, run_id="run-1", who=BOB)


async def test_a_matter_agent_must_be_given_a_matter(gateway):
    with pytest.raises(Invalid, match="say which"):
        await gateway.run(Scope.MATTER, "", {})


async def test_a_persons_ticket_opens_one_document_at_its_adapter(gateway, matter, memos, trust, tmp_path):
    async with serve(trust.adapter_settings(tmp_path), [memos]) as address, connect(address) as direct:
        ticket = await gateway.vfs().ticket(f"memos://{matter}/advice", Op.READ)
        assert ticket.expires_at <= time.time() + 3
        read = adapter_pb2_grpc.AdapterServiceStub(direct).Read
        response = await read(
            verbs_pb2.ReadRequest(path=f"memos://{matter}/advice"), metadata=bearer_metadata(ticket.token)
        )
        assert response.text == "Settle."
        with pytest.raises(Denied), translate_errors("memos"):
            await read(
                verbs_pb2.ReadRequest(path=f"memos://{matter}/other"), metadata=bearer_metadata(ticket.token)
            )


async def test_there_is_no_ticket_to_a_whole_matter_or_to_create(gateway, matter):
    with pytest.raises(Invalid, match="one document"):
        await gateway.vfs().ticket(f"memos://{matter}", Op.READ)
    with pytest.raises(Invalid, match="one document"):
        await gateway.vfs().ticket(f"memos://{matter}/advice", Op.CREATE)

    records = (await gateway.vfs(ADMIN).audit(AuditFilter(path=f"memos://{matter}"))).records
    assert [(each.op, each.rule) for each in records] == [("get-ticket", "bad-request")] * 2
