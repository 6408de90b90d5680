"""The chat transport under the AI SDK's own classes, in Chromium, through the proxy."""

import threading
import time

import pytest

from chambers_ops.services import Service
from chambers_vfs.admin import MembershipChange
from tests.support.messages_api import HANG, Refusal, call, reply, text, thinking

OPEN = "chat = await openChat(ada, { scopeRef: matter });"
ASK = "asked = chat.sendMessage({ text: 'Well?' }); await until(() => chat.texts()[1] === 'Half');"
ENDED = "await asked; return [chat.status, chat.texts(), chat.lastMessage.metadata.ending]"
COMPLETE = ["ready", ["Well?", "Half and the rest."], "done"]


def first_half():
    return reply(text("Half"))[:4]


@pytest.fixture
def resume(api):
    """The model says "Half", and the rest once this event is set."""
    resume = threading.Event()

    def policy(request):
        events = reply(text("Half", " and the rest."))
        yield from events[:4]
        resume.wait()
        yield from events[4:]

    api.policy = policy
    yield resume
    resume.set()


def test_the_sdk_reads_our_stream_and_the_thread_gives_the_same_message(browser, api, sample):
    true, false = f"❬{sample.path}|shall pay each invoice❭", f"❬{sample.path}|may pay when it likes❭"
    api.answer_with(
        reply(thinking("Read it."), call("read", path=sample.path), call("read", path="documents://other/1")),
        reply(text("💷 It ", true[:9], true[9:], ", not ", false, ".")),
    )
    live, loaded, segments = browser("""
        const transport = new ChambersChatTransport(signIn(ada), { agent: "lawrence", scopeRef: matter });
        const messages = [{ id: "1", role: "user", parts: [{ type: "text", text: "When do we pay?" }] }];
        const checked = new TransformStream({
            async transform(chunk, out) {
                const { error } = await ai.uiMessageChunkSchema().validate(chunk);
                if (error) throw error;
                out.enqueue(chunk);
            },
        });
        const stream = (await transport.sendMessages({ messages })).pipeThrough(checked);
        let live;
        for await (live of ai.readUIMessageStream({ stream, terminateOnError: true }));
        const loaded = await ai.validateUIMessages({ messages: await transport.loadMessages() });
        const answer = live.parts.find(({ type }) => type === "text");
        return JSON.parse(JSON.stringify([live, loaded, withCitations(live, answer)]));
    """)
    assert [(part["type"], part.get("state")) for part in live["parts"]] == [
        ("step-start", None),
        ("reasoning", "done"),
        ("tool-read", "output-available"),
        ("tool-read", "output-error"),
        ("step-start", None),
        ("text", "done"),
        ("source-document", None),
        ("source-document", None),
    ]
    assert live["parts"][2]["input"] == {"path": sample.path}
    assert (live["metadata"]["ending"], live["metadata"]["usage"]["outputTokens"]) == ("done", 20)
    assert [each if isinstance(each, str) else (each["quote"], each["verified"]) for each in segments] == [
        "💷 It ",
        ("shall pay each invoice", True),
        ", not ",
        ("may pay when it likes", False),
        ".",
    ]
    assert (loaded[0]["parts"][0]["text"], loaded[1]) == ("When do we pay?", live)


@pytest.mark.parametrize("reload", [False, True])
def test_stopping_closes_the_model_request_and_frees_the_thread(browser, api, reload):
    api.answer_with([*first_half(), HANG], reply(text("Again.")))
    browser(OPEN + ASK)
    if reload:
        browser.reload()
        browser(OPEN + "chat.resumeStream(); await until(() => chat.status === 'streaming')")
    texts = browser("await chat.stop(); await chat.sendMessage({ text: 'Once more.' }); return chat.texts()")
    assert texts == ["Well?", "Half", "Once more.", "Again."]
    assert api.hung_up.wait(10)


def test_stopping_before_the_first_event_cancels_too(browser, api):
    api.policy = lambda request: [*first_half(), HANG]
    ending = browser(
        OPEN
        + """
        chat.sendMessage({ text: "Well?" });
        while (!chat.network.count("Stream")) await new Promise((next) => setTimeout(next));
        await chat.stop();
        const ending = async () => (await openChat(ada, { scopeRef: matter })).lastMessage.metadata.ending;
        await until(ending, 20);
        return ending();
        """
    )
    assert ending == "cancelled"


def test_a_reload_reattaches(browser, api, resume):
    browser(OPEN + ASK)
    browser.reload()
    # Twice, as React's strict mode does. The SDK aborts the first, which must not cancel the run.
    browser(
        OPEN
        + """
        chat.resumeStream();
        await until(() => chat.status === "streaming");
        asked = chat.resumeStream();
        await until(() => chat.network.count("Attach") === 2 && chat.texts()[1] === "Half");
        """
    )
    resume.set()
    assert (browser(ENDED), len(api.requests)) == (COMPLETE, 1)


def test_a_broken_stream_resumes_from_its_last_event(browser, api, resume):
    browser(OPEN + ASK + "chat.network.disconnect()")
    resume.set()
    browser("await sleep(300); chat.network.reconnect()")
    assert (browser(ENDED), len(api.requests)) == (COMPLETE, 1)
    assert browser("return chat.network.count('Attach')") == 1


def test_parts_lost_in_a_crash_are_not_rendered(browser, api, stack):
    api.answer_with([*first_half(), HANG], reply(text("A fresh start.")))
    browser(OPEN + ASK)
    stack.restart(Service.RUNTIME, crash=True)
    assert browser(ENDED) == ["ready", ["Well?", "A fresh start."], "done"]


@pytest.mark.parametrize(("approved", "state"), [(True, "output-available"), (False, "output-denied")])
def test_an_approval_is_answered_after_a_reload(browser, api, stack, sample, approved, state):
    notes = f"notes://{sample.matter}"
    note = call("create", path=notes, body={"title": "Call", "text": "Ring the client."})
    task = call("create", path=f"tasks://{sample.matter}", body={"title": "Ring"})
    api.answer_with(reply(note, task), reply(text("Done.")))
    careful = "chat = await openChat(ada, { agent: 'careful', scopeRef: matter });"
    browser(careful + "await chat.sendMessage({ text: 'Note it.' })")
    browser.reload()
    states = browser(
        careful
        + """
        await chat.resumeStream();
        const { id } = chat.lastMessage.parts.find(({ state }) => state === "approval-requested").approval;
        await chat.addToolApprovalResponse({ id, approved });
        await until(() => chat.error || chat.lastMessage.metadata.ending === "done");
        return [chat.texts(), chat.lastMessage.parts.filter(ai.isToolUIPart).map(({ state }) => state)];
        """,
        approved=approved,
    )
    assert states == [["Note it.", "Done."], [state, "output-available"]]
    assert len(stack.vfs("list", notes).entries) == approved


def test_a_failure_is_the_chats_error(browser, api):
    api.policy = lambda request: Refusal(400, "invalid_request_error")
    failed = (
        "await chat.sendMessage({ text: 'Well?' }); return [chat.error.message, chat.lastMessage.metadata]"
    )
    message, metadata = browser(OPEN + failed)
    assert (metadata["ending"], metadata["errorText"]) == ("error", message)
    refused = "chat = await openChat(ada, { scopeRef: 'other', threadId: '' });"
    code = browser(refused + "await chat.sendMessage({ text: 'Well?' }); return Code[chat.error.code]")
    assert (code, len(api.requests)) == ("PermissionDenied", 1)


def test_over_a_minute_a_quiet_reply_lasts_tickets_renew_and_a_removed_person_is_cut_off(
    browser, stack, sample, resume
):
    """One test, so that the minute is waited for once."""
    browser(OPEN + ASK + "[a, b] = await Promise.all([openEditor(ada, path), openEditor(ben, path)])")
    quiet_since = time.monotonic()
    stack.assign(sample.matter, "ben", MembershipChange.REMOVE)
    browser("""
        b.doc.on("update", () => (lastUpdate = performance.now()));
        removed = performance.now();
        typing = setInterval(() => a.type("."), 250);
        await until(() => b.state.status === "ended", 120);
    """)
    time.sleep(max(0, quiet_since + 65 - time.monotonic()))
    resume.set()

    assert browser(ENDED) == COMPLETE
    assert browser("return [chat.network.count('Stream'), chat.network.count('Attach')]") == [1, 0]
    browser("clearInterval(typing); a.type('Secret'); await a.saved(); await sleep(1000)")
    assert browser("return lastUpdate - removed") < 5000
    assert browser("return [Code[b.state.error.code], b.text().includes('Secret')]") == [
        "PermissionDenied",
        False,
    ]
    assert browser("return [a.statuses.has('offline'), a.network.count('Watch') > 1]") == [False, True]
