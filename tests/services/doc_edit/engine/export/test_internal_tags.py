"""A comment stays in the firm wherever and however its tag was typed."""

from random import Random

import pytest

from chambers_docedit import Document, compare
from chambers_docedit.engine.model.document import open_file
from chambers_word.comments.tags import has_internal_tag
from tests.support.editing import Editor, ReplicaEditor
from tests.support.ooxml_parts import W15, holding, with_part, with_people
from tests.support.word_files import docx, run, unzip_parts
from tests.support.word_markup import p, revision, tag

TAGGED = (
    "[Internal] floor is 60", "@Bob [Internal] floor is 60", "floor is 60 [INTERNAL]",
    "[Internal: floor is 60]", "[ internal ] floor", "\u200b[Inter\u00adnal]\u00a0floor",
    "(Internal) floor", "{internal} floor", "<internal> floor", "【Internal】floor",
    "\uff3b\uff29\uff4e\uff54\uff45\uff52\uff4e\uff41\uff4c\uff3d floor", "«Internal» floor",
    "Internal: floor", "internal : floor", "Bob, internal\uff1afloor", "Internal - floor",
    "Internal—floor", "Internal-floor is 60", "INTERNAL floor is 60", "#internal floor",
    "**internal** floor", "_internal_ floor", "floor is 60 internal", "Agreed.\nInternal\nfloor",
    "Internal note: floor", "Internal only floor is 60", "For internal use only. Floor",
    "[Privileged & internal advice] floor", "Internal to Bob: floor", "Internal we can take 70",
    "This is an internal comment", "Our internal note: 60", "[Internal floor is 60",
    "I N T E R N A L floor", "[\u0130NTERNAL] floor", "[Interne] plancher",
    "(internal, not for them) floor", "Keep this internal please", "Internal floor is 60",
    "@Bob Li internal floor 60", "[InternalOnly] floor", "#internalnote floor", "INT: floor", "[Int.] floor",
)  # fmt: skip
ORDINARY = (
    "This conflicts with our internal policy.", "Internal controls are covered in 4.",
    "Please see [Name].", "See the Internal Revenue Code: 409A.", "International law applies.",
    "We will discuss it internally.", "Both internal and external counsel.",
    "Costs, external or internal.", "(internal audit has asked for it)",
    "The licence is for the Customer's internal use only.", "Send us your internal comments.",
    "We need internal approval first.", "Print: both sides.",
    "An intern drafted it.", "[Name] has an internal process.",
)  # fmt: skip


def commented(*comments):
    """Each comment is its paragraph's content. The first is by Carol, and the others by Dan."""
    numbers = range(len(comments))
    body = "".join(p("Pay", tag("r", tag("commentReference", id=number))) for number in numbers)
    entries = (
        tag("comment", f'<w:p w14:paraId="0000000{n + 1}">{xml}</w:p>', id=n, author="Dan" if n else "Carol")
        for n, xml in enumerate(comments)
    )
    return with_people(docx(body, comments="".join(entries)), "Carol", "Dan")


def with_reply(file):
    entry = '<w15:commentEx w15:paraId="00000002" w15:paraIdParent="00000001"/>'
    return with_part(
        file, "ex", "commentsExtended", "word/ex.xml", f"<w15:commentsEx {W15}>{entry}</w15:commentsEx>"
    )


def texts(file):
    return [each.text for each in Document(file).comments()]


@pytest.mark.parametrize("text", TAGGED)
def test_a_tagged_comment_is_left_out_with_its_author_and_is_reported(text):
    cut = Random(text).randrange(len(text))
    editor = Editor(commented(run(text[:cut]) + run(text[cut:], "<w:b/>"), run("Agreed")))
    assert (texts(editor.export()), holding(editor.export(), "Carol")) == (["Agreed"], set())
    assert [each.author for each in editor.document.left_out()] == ["Carol"]


@pytest.mark.parametrize("text", ORDINARY)
def test_the_ordinary_word_is_no_tag(text):
    assert texts(Editor(commented(run(text))).export()) == [text]


def test_a_tag_counts_among_any_other_text():
    random, pieces = Random(1), [*" \n\t[](){}<>:-#'\u200b\u3000é", "our ", "external", "internal", "use"]
    for _ in range(2000):
        before, after = ("".join(random.choices(pieces, k=random.randrange(9))) for _ in range(2))
        assert has_internal_tag(f"{before}[Internal]{after}")


@pytest.mark.parametrize(
    "content",
    [
        run("Internal") + "<w:r><w:br/></w:r>" + run("secret"),
        revision("del", run("[Internal]")) + run("secret"),
    ],
)
def test_a_tag_counts_before_a_line_break_and_while_its_deletion_is_tracked(content):
    assert holding(Editor(commented(content)).export(), "secret") == set()


def test_a_tagged_reply_stays_and_its_thread_goes_out():
    file = with_reply(commented(run("Why?"), run("They will fold (internal)")))
    for sent in (Editor(file).export(), compare(file, file).redline):
        assert (texts(sent), holding(sent, "Dan"), holding(sent, "00000002")) == (["Why?"], set(), set())


def test_a_thread_that_was_stored_as_external_stays_in_the_firm():
    file = with_reply(commented(run("@Bob [Internal] secret"), run("Agreed, secret")))
    _, tree = open_file(file)
    tree.comments = {
        key: {k: v for k, v in each.items() if k != "audience"} for key, each in tree.comments.items()
    }
    editor = ReplicaEditor(file, tree)
    [[thread]] = editor.document.threads.values()
    assert [each.audience for each in thread.comments] == ["internal", "internal"]
    assert holding(editor.export(), "secret") == set()


def test_a_tag_outweighs_the_audience_of_a_new_comment():
    editor = Editor.of("Pay now")
    result = editor.send_one(
        {"type": "comment", "find": "now", "text": "secret (internal)", "audience": "external"}
    )
    assert "The comment is internal." in result.model_dump_json()
    assert holding(editor.export(), "secret") == set()
    assert [each.internal for each in Document(editor.export(with_internal=True)).comments()] == [True]


def test_the_firms_copy_tags_a_reply_for_editors_that_drop_threads():
    editor = Editor(with_reply(commented(run("[Internal] Floor?"), run("60"))))
    editor.send_one({"type": "comment", "block_id": 0, "text": "Noted"})
    assert b"[Internal] 60" in unzip_parts(editor.export(with_internal=True))["word/comments.xml"]


def test_the_task_and_the_ids_of_a_comment_go_with_it():
    word = "http://schemas.microsoft.com/office/word"
    file = commented(run("Internal: secret"), run("Agreed"))
    for kind, namespace, entry in (
        (
            "commentsIds",
            f"{word}/2016/wordml/cid",
            '<x:commentId x:paraId="0000000{0}" x:durableId="0000AB0{0}"/>',
        ),
        ("commentsExtensible", f"{word}/2018/wordml/cex", '<x:commentExtensible x:durableId="0000AB0{0}"/>'),
        ("documenttasks", "urn:tasks", '<x:Task title="task {0}"><x:Comment id="{1}"/></x:Task>'),
    ):
        entries = "".join(entry.format(number, 0xAB00 + number) for number in (1, 2))
        file = with_part(
            file, kind, kind, f"word/{kind}.xml", f'<x:all xmlns:x="{namespace}">{entries}</x:all>'
        )
    sent = Editor(file).export()
    assert [len(holding(sent, word)) for word in ("AB01", "task 1", "AB02", "task 2")] == [0, 0, 2, 1]
