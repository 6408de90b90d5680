"""Faults that users report of other products that edit Word files."""

import pytest

from chambers_docedit.offline import OfflineDocument
from chambers_docedit.planner.request import parse_request
from chambers_word.files.package import Package
from chambers_word.word_file import WordFile
from tests.support.editing import Desk, edit, insert, restyle
from tests.support.word_checks import audit_errors, outline, paragraph_texts, revision_authors
from tests.support.word_files import docx, run
from tests.support.word_markup import LIST, NUMBERED, field, p, revision, tag
from tests.support.word_rewriting import rewritten

GARAMOND = '<w:rFonts w:ascii="Garamond" w:hAnsi="Garamond" w:eastAsia="SimSun" w:cs="Arial"/>'
THEME = '<w:rFonts w:asciiTheme="majorHAnsi" w:hAnsiTheme="majorHAnsi"/>'
SIZE = '<w:sz w:val="21"/><w:szCs w:val="28"/>'
every_font = pytest.mark.parametrize("font", [GARAMOND, THEME], ids=["named", "theme"])


def accepted(data, *commands):
    desk = Desk(data)
    assert {result.status for result in desk.send(*commands)} == {"applied"}
    return outline(desk.export(), "accept")


@every_font
def test_a_save_with_no_edits_changes_no_font(font):
    data = docx(p(run("Pay", font + SIZE), mark=font))
    assert Desk(data).export() == data
    assert outline(rewritten(data)) == outline(data)


def test_a_second_export_keeps_the_revisions_in_a_header():
    file = OfflineDocument(docx(p("Pay now"), header=p("Draft", revision("ins", run(" two")))))
    for command in (edit("Draft", "Final", occurrence="all"), edit("now", "later")):
        file.edit(parse_request({"commands": [{**command, "explanation": "Because."}]}), "Lawrence")
        saved = file.save()
    for data in (saved, rewritten(saved)):
        assert revision_authors(data) == {"Ann", "Lawrence"}
        assert outline(data, "accept") == outline(docx(p("Pay later"), header=p("Final two")))
        assert outline(data, "reject") == outline(docx(p("Pay now"), header=p("Draft")))


def test_the_first_comment_in_a_file_is_well_formed():
    desk = Desk.of("Pay now")
    desk.one(edit("now", "later"))
    saved = desk.export(with_internal=True)
    package = Package.open(saved)
    [part] = package.related(package.main, "comments")
    assert package.content_type(part).endswith("wordprocessingml.comments+xml")
    assert [each["text"] for each in WordFile(saved).comments.values()] == ["Because."]
    assert audit_errors(saved) == audit_errors(desk.original)


def test_nested_hyperlink_fields_stay_whole():
    def file(word):
        inner = field(' HYPERLINK "https://example.org" ', f"{word} terms")
        return docx(p(field(' HYPERLINK "https://example.com" ', "See ", inner, f" and {word} fees"), "."))

    assert Desk(file("our")).texts == ["See our terms and our fees."]
    assert accepted(file("our"), edit("our", "their", occurrence="all")) == outline(file("their"))


@pytest.mark.parametrize(
    "numbering",
    [
        LIST.replace('w:start w:val="1"', 'w:start w:val="5"'),
        LIST.replace("</w:num>", tag("lvlOverride", tag("startOverride", val=5), ilvl=0) + "</w:num>"),
    ],
    ids=["start", "override"],
)
def test_a_list_that_starts_at_five_is_labelled_five(numbering):
    assert Desk(docx(p("A", style=NUMBERED) * 2, numbering=numbering)).labels == ["5.", "6."]


@pytest.mark.parametrize("second_author", ["Lawrence", "Ann"])
def test_two_replacements_of_one_text_are_not_concatenated(second_author):
    desk = Desk.of("Pay in 60 days")
    together = desk.send(edit("60", "180"), edit("60", "90"))
    assert [result.status for result in together] == ["applied", "overlap_conflict"]
    desk.one(edit("180", "90"), author=second_author)
    days = 90 if second_author == "Ann" else 180
    assert paragraph_texts(desk.export(), "accept") == [f"Pay in {days} days"]
    assert paragraph_texts(desk.export(), "reject") == ["Pay in 60 days"]


def test_curly_quotes_and_no_break_spaces_do_not_defeat_a_match():
    before, after = (docx(p("the “Buyer’s", run(f"\u00a0Fee” of {n}\u00a0%"))) for n in (5, 7))
    command = edit('"Buyer\'s Fee" of 5 %', '"Buyer\'s Fee" of 7 %')
    assert accepted(before, command) == outline(after)


@every_font
def test_new_text_keeps_the_typeface(font):
    def line(text):
        return p(run(text, font + SIZE), mark=font + SIZE)

    commands = (
        edit("now", "later"),
        insert("before", block_id=0, text="Do "),
        insert("after", block_id=1, text="Filled"),
        insert("after", block_id=2, markdown="Added"),
    )
    before = docx(line("pay now") + p(mark=font + SIZE) + line("End"))
    assert accepted(before, *commands) == outline(
        docx("".join(map(line, ("Do pay later", "Filled", "End", "Added"))))
    )


@every_font
def test_removing_bold_keeps_the_font(font):
    before, after = (docx(p(run("Pay", font + bold + SIZE))) for bold in ("<w:b/><w:bCs/>", ""))
    assert accepted(before, restyle("Pay", remove=["bold"])) == outline(after)
