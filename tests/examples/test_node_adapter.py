"""The adapter in Node passes the suite. With any one bug injected, it fails the expected checks."""

import subprocess
from pathlib import Path

import pytest

from chambers_vfs.conformance import CheckOutcome, check
from tests.support.node_packages import skip_unless_installed

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "node-adapter"

VERIFY = "(await jwtVerify(token, this.gatewayKey, rules)).payload"
UNVERIFIED = 'JSON.parse(Buffer.from(token.split(".")[1], "base64url"))'
RULES = 'requiredClaims: ["exp"], typ, audience'
TICKET = 'await this.verify(metadata, "chambers-ticket+jwt", `chambers:adapter:${this.namespace}`)'
ANYONE = '{ op, path, caller: { person: { id: "anyone", firm: "any" } } }'
MATTER_KEY, REQUEST = "[call.firm, call.scopeRef]", "[call.firm, call.person, call.op, call.path, requestId]"
NEXT_PAGE = "found[PAGE_SIZE - 1]?.id"
SIGNED = {"forged-ticket", "expired-ticket", "other-token", "other-adapter"}

# The correct code, its faulty replacement, and exactly the checks that must then fail.
BUGS = {
    "no ticket check": (TICKET, f"{TICKET}.catch(() => ({ANYONE}))", {"no-ticket", *SIGNED}),
    "nothing verified": (VERIFY, UNVERIFIED, {"describe-credential", *SIGNED}),
    "expiry ignored": (RULES, f"{RULES}, clockTolerance: 3600", {"describe-credential", "expired-ticket"}),
    "type ignored": (RULES, 'requiredClaims: ["exp"], audience', {"other-token"}),
    "audience ignored": (RULES, 'requiredClaims: ["exp"], typ', {"other-adapter"}),
    "op ignored": ("ticket.op !== op", "false", {"other-op"}),
    "path by prefix": ("startsWith(`${ticket.path}/`)", "startsWith(ticket.path)", {"other-path"}),
    "describe open": ("await tickets.authorizeDescribe(metadata);", "", {"describe-credential"}),
    "unhealthy": ('"SERVING"', '"NOT_SERVING"', {"health"}),
    "example off schema": ('[{ text: "Chase the surveyor" }]', "[{ text: 1 }]", {"description"}),
    "wrong path given": ("path: `${call.path}/${id}`", 'path: "reminders://m1/" + id', {"samples"}),
    "firms mixed": (MATTER_KEY, "[call.scopeRef]", {"firms-apart"}),
    "matters mixed": (MATTER_KEY, "[call.firm]", {"scopes-apart"}),
    "dots allowed": (".every(isValidSegment)", ".some(isValidSegment)", {"bad-paths"}),
    "wrong code": ("status.NOT_FOUND", "status.UNKNOWN", {"missing-things", "firms-apart", "scopes-apart"}),
    "unknown fields lost": ("z.strictObject({ text", "z.object({ text", {"bad-bodies"}),
    "any page token": ("pageToken && !start", "false", {"bad-page-tokens"}),
    "a page skips one": (NEXT_PAGE, "found[PAGE_SIZE]?.id", {"paging"}),
    "a page repeats one": (NEXT_PAGE, "found[PAGE_SIZE - 2]?.id", {"paging"}),
    "pages never end": ("reminders.slice(start)", "reminders", {"paging"}),
    "any word matches": ("words.every", "words.some", {"search"}),
    "request_id optional": ("if (!requestId)", "if (false)", {"request-id-required"}),
    "request_id ignored": ("results.set(key, first);", "", {"request-id-repeats", "request-id-reused"}),
    "body not compared": ("first.fingerprint !== fingerprint", "false", {"request-id-reused"}),
    "request_id shared": (REQUEST, REQUEST.replace("call.person, ", ""), {"request-id-scoped"}),
    "request_id across firms": (REQUEST, REQUEST.replace("call.firm, ", ""), {"request-id-scoped"}),
    "version ignored": ("version !== String(reminder.version)", "false", {"versions"}),
    "version unchanged": ("reminder.version += 1;", "", {"versions"}),
}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The text of each module, compiled afresh so that no test runs against a stale build."""
    skip_unless_installed(EXAMPLE)
    out = tmp_path_factory.mktemp("compiled")
    subprocess.run([EXAMPLE / "node_modules/.bin/tsc", "--noCheck", "--outDir", out], cwd=EXAMPLE, check=True)
    return {file.name: file.read_text() for file in (out / "src").iterdir()}


@pytest.fixture
def serve(tmp_path, trust):
    home = tmp_path / "examples" / "node-adapter"
    (source := home / "dist" / "src").mkdir(parents=True)
    (tmp_path / "protos").symlink_to(ROOT / "protos")
    for name in ("node_modules", "package.json"):
        (home / name).symlink_to(EXAMPLE / name)
    started = []

    def serve(modules):
        for name, text in modules.items():
            (source / name).write_text(text)
        command = ["node", source / "main.js", trust.keys.public("gateway")]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1].stdout.readline().split()[-1]

    yield serve
    for process in started:
        process.terminate()
        process.communicate()


async def test_it_passes_every_check(compiled, serve, trust):
    report = await check(serve(compiled), trust.keys.private("gateway"))

    assert {result.outcome for result in report.results} == {CheckOutcome.PASSED}, str(report)


@pytest.mark.parametrize(("right", "wrong", "checks"), BUGS.values(), ids=BUGS)
async def test_a_bug_fails_its_own_check(compiled, serve, trust, right, wrong, checks):
    assert "".join(compiled.values()).count(right) == 1
    broken = {name: text.replace(right, wrong) for name, text in compiled.items()}

    report = await check(serve(broken), trust.keys.private("gateway"))

    assert {result.check for result in report.with_outcome(CheckOutcome.FAILED)} == checks, str(report)
