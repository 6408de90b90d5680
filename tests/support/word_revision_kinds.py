"""Each kind of revision in ECMA-376 Part 1, 17.13.5, made by Ann, with its two outcomes."""

from typing import NamedTuple

from tests.support.word_files import run
from tests.support.word_markup import (
    BEGIN,
    FIELD_END,
    LIST,
    NUMBERED,
    PICTURE,
    SEPARATE,
    cell,
    code,
    comment,
    comment_range,
    control,
    field,
    note_reference,
    p,
    range_markers,
    revision,
    row,
    runs,
    table,
    tag,
    text_box,
)


class Case(NamedTuple):
    tracked: str | dict
    accepted: str | dict
    rejected: str | dict
    description: str


CENTRED, RIGHT = tag("jc", val="center"), tag("jc", val="right")
WIDE, NARROW = tag("gridCol", w=4000), tag("gridCol", w=2000)
SHADED, TALL = tag("shd", val="clear", fill="EEEEEE"), tag("trHeight", val=900)
COLUMNS = tag("cols", num=2)
END = p("End")


def ins(*content):
    return revision("ins", runs(*content))


def deletion(*content):
    return revision("del", runs(*content))


def property_change(name, before="", by="Ann"):
    return revision(f"{name}Change", tag(name, before), by=by)


def tracked_control(kind, content):
    (open_start, open_end), (close_start, close_end) = (
        range_markers(f"customXml{kind}"),
        range_markers(f"customXml{kind}"),
    )
    return open_start + control(open_end + content + close_start) + close_end


def move(side, content):
    start, end = range_markers(f"move{side}", name="move1")
    return start + content + end


def moved_text(side, text):
    return revision(f"move{side}", runs(text))


def moved_paragraph(side):
    start, end = range_markers(f"move{side}", name="move1")
    return p(start, moved_text(side, "A"), mark=revision(f"move{side}")) + end


def moved_control(side):
    return move(side, tracked_control(f"Move{side}", moved_text(side, "A")))


def grid(*rows, **properties):
    return table(*rows, **properties) + END


def equation(*terms):
    return f"<m:oMath>{''.join(terms)}</m:oMath>"


X, Y = (f"<m:r><m:t>{name}</m:t></m:r>" for name in "xy")
SECTION = tag("sectPr", COLUMNS)

ANYWHERE = {
    "replaced text": Case(p("A", deletion("B"), ins("C")), p("AC"), p("AB"), ""),
    "run format": Case(
        p(run("A", "<w:b/>" + property_change("rPr", "<w:i/>"))),
        p(run("A", "<w:b/>")),
        p(run("A", "<w:i/>")),
        "bold, italic removed",
    ),
    "paragraph format": Case(
        p("A", style=CENTRED, last=property_change("pPr", RIGHT)),
        p("A", style=CENTRED),
        p("A", style=RIGHT),
        "aligned center",
    ),
    "last mark deleted": Case(
        p("A") + p(deletion("B"), mark=deletion()), p("A"), p("A") + p("B"), "paragraph deleted"
    ),
    "last mark inserted": Case(
        p("A") + p(ins("B"), mark=ins()), p("A") + p("B"), p("A"), "paragraph inserted"
    ),
    "only mark deleted": Case(p(deletion("A"), mark=deletion()), p(), p("A"), "paragraph deleted"),
    "last mark deleted, its text not": Case(
        p("A", mark=deletion()), p("A"), p("A"), "paragraph break deleted"
    ),
    "paragraph added at the end": Case(
        p("A", mark=ins()) + p(ins("B")), p("A") + p("B"), p("A"), "paragraph break inserted"
    ),
    "moved paragraph": Case(
        moved_paragraph("From") + p("B") + moved_paragraph("To") + END,
        p("B") + p("A") + END,
        p("A") + p("B") + END,
        "moved",
    ),
}
IN_THE_BODY = {
    "only mark deleted": Case(
        table(row("A")) + p(deletion("B"), mark=deletion()),
        table(row("A")) + p(),
        table(row("A")) + p("B"),
        "paragraph deleted",
    ),
    "mark format": Case(
        p("A", mark="<w:b/>" + property_change("rPr")),
        p("A", mark="<w:b/>"),
        p("A"),
        "paragraph mark format changed",
    ),
    "joined paragraphs": Case(
        p("A", style=RIGHT, mark=deletion()) + p("B", style=CENTRED),
        p("AB", style=CENTRED),
        p("A", style=RIGHT) + p("B", style=CENTRED),
        "paragraph break deleted",
    ),
    "deletion through the end of the next": Case(
        p("A", deletion("B"), style=RIGHT, mark=deletion()) + p(deletion("C"), style=CENTRED),
        p("A", style=RIGHT),
        p("AB", style=RIGHT) + p("C", style=CENTRED),
        "paragraph break deleted",
    ),
    "clause deleted before an empty line": Case(
        p(deletion("A"), style=NUMBERED, mark=deletion()) + p(),
        p(),
        p("A", style=NUMBERED) + p(),
        "paragraph deleted",
    ),
    "moved text": Case(
        p(move("From", moved_text("From", "A")), "B", move("To", moved_text("To", "A"))),
        p("BA"),
        p("AB"),
        "moved",
    ),
    "numbering inserted": Case(
        p("A", style=NUMBERED.replace("</w:numPr>", ins() + "</w:numPr>")),
        p("A", style=NUMBERED),
        p("A"),
        "numbering inserted",
    ),
    "number changed": Case(
        p(
            "A",
            style=NUMBERED.replace("</w:numPr>", revision("numberingChange", original="2") + "</w:numPr>"),
        ),
        p("A", style=NUMBERED),
        p("A", style=NUMBERED),
        "numbering changed",
    ),
    "section format": Case(
        p("A", last=tag("sectPr", COLUMNS + property_change("sectPr"))) + END,
        p("A", last=SECTION) + END,
        p("A", last=tag("sectPr")) + END,
        "page setup changed",
    ),
    "section break deleted": Case(
        p(mark=deletion(), last=SECTION) + END, END, p(last=SECTION) + END, "section break deleted"
    ),
    "table format": Case(
        grid(row("A"), properties=CENTRED + property_change("tblPr", RIGHT)),
        grid(row("A"), properties=CENTRED),
        grid(row("A"), properties=RIGHT),
        "table format changed",
    ),
    "grid and cell format": Case(
        grid(
            row(cell("A", SHADED + property_change("tcPr"))),
            grid=WIDE + tag("tblGridChange", tag("tblGrid", NARROW), id=5),
        ),
        grid(row(cell("A", SHADED))),
        grid(row("A"), grid=NARROW),
        "table columns changed, table cell format changed",
    ),
    "row format": Case(
        grid(row("A", properties=TALL + property_change("trPr"))),
        grid(row("A", properties=TALL)),
        grid(row("A")),
        "table row format changed",
    ),
    "row exceptions": Case(
        grid(row("A", exceptions=CENTRED + property_change("tblPrEx", RIGHT))),
        grid(row("A", exceptions=CENTRED)),
        grid(row("A", exceptions=RIGHT)),
        "table row format changed",
    ),
    "row inserted": Case(
        grid(row("A"), row(cell(p(ins("B"), mark=ins())), properties=ins())),
        grid(row("A"), row("B")),
        grid(row("A")),
        "table row inserted, paragraph inserted",
    ),
    "row inserted, then deleted": Case(
        grid(row("A"), row(cell(p()), properties=ins() + deletion())),
        grid(row("A")),
        grid(row("A")),
        "table row inserted, table row deleted",
    ),
    "only row deleted": Case(grid(row("A", properties=deletion())), END, grid(row("A")), "table row deleted"),
    "only row of an inner table deleted": Case(
        grid(row(cell(table(row("A", properties=deletion())) + p()))),
        grid(row(cell(p()))),
        grid(row(cell(table(row("A")) + p()))),
        "table row deleted",
    ),
    "column inserted": Case(
        grid(*(row(text, cell(p(ins("B")), revision("cellIns"))) for text in "AC")),
        grid(row("A", "B"), row("C", "B")),
        grid(row("A"), row("C")),
        "table cell inserted",
    ),
    "cell deleted": Case(
        grid(row("A", cell(p(deletion("B")), revision("cellDel")))),
        grid(row("A")),
        grid(row("A", "B")),
        "table cell deleted",
    ),
    "cells merged": Case(
        grid(*(row(cell("A", revision("cellMerge", vMerge=state))) for state in ("rest", "cont"))),
        grid(row(cell("A", tag("vMerge", val="restart"))), row(cell("A", tag("vMerge")))),
        grid(row("A"), row("A")),
        "table cells merged",
    ),
    "cells split": Case(
        grid(*(row(cell("A", revision("cellMerge", vMergeOrig=state))) for state in ("rest", "cont"))),
        grid(row("A"), row("A")),
        grid(row(cell("A", tag("vMerge", val="restart"))), row(cell("A", tag("vMerge")))),
        "table cells split",
    ),
    "control deleted": Case(
        p("A", tracked_control("Del", deletion("B"))),
        p("A"),
        p("A", control(run("B"))),
        "content control deleted",
    ),
    "control put around text": Case(
        p("A", tracked_control("Ins", run("B"))),
        p("A", control(run("B"))),
        p("AB"),
        "content control inserted",
    ),
    "block control deleted": Case(
        tracked_control("Del", p(deletion("A"), mark=deletion())) + END,
        END,
        control(p("A")) + END,
        "content control deleted, paragraph deleted",
    ),
    "control put around a paragraph": Case(
        tracked_control("Ins", p("A")) + END, control(p("A")) + END, p("A") + END, "content control inserted"
    ),
    "control moved": Case(
        p(moved_control("From"), "B", moved_control("To")),
        p("B", control(run("A"))),
        p(control(run("A")), "B"),
        "content control deleted, moved, content control inserted",
    ),
    "field deleted": Case(
        p("A", deletion(field("PAGE", "1"))), p("A"), p("A", field("PAGE", "1")), "field deleted"
    ),
    "field replaced around its result": Case(
        p(
            deletion(BEGIN, code("REF a"), SEPARATE),
            ins(BEGIN, code("REF b"), SEPARATE),
            "A",
            deletion(FIELD_END),
            ins(FIELD_END),
        ),
        p(field("REF b", "A")),
        p(field("REF a", "A")),
        "field deleted, field inserted",
    ),
    "field replaced, with one end for both": Case(
        p(deletion(BEGIN, code("REF a")), ins(BEGIN, code("REF b")), SEPARATE, "A", FIELD_END, "B"),
        p(field("REF b", "A"), "B"),
        p(field("REF a", "A"), "B"),
        "field deleted, field inserted",
    ),
    "field code changed": Case(
        p(field(deletion(code("REF a")) + ins(code("REF b")), "A")),
        p(field("REF b", "A")),
        p(field("REF a", "A")),
        "field code changed",
    ),
    "inner field deleted, part of it untracked": Case(
        p(
            field(
                "REF a",
                "A",
                deletion(BEGIN, code("PAGE")),
                code(" MERGEFORMAT"),
                SEPARATE,
                deletion("1"),
                FIELD_END,
                "B",
            )
        ),
        p(field("REF a", "AB")),
        p(field("REF a", "A", field("PAGE MERGEFORMAT", "1"), "B")),
        "field deleted",
    ),
    "picture inserted": Case(p("A", ins(PICTURE)), p("A", PICTURE), p("A"), "picture or object inserted"),
    "text box deleted": Case(
        p("A", revision("del", "?").replace("?", text_box(p("B")))),
        p("A"),
        p("A", text_box(p("B"))),
        "text box deleted",
    ),
    "insertion of nothing": Case(p("A", ins()), p("A"), p("A"), "empty change"),
    "equation": Case(p(equation(X, ins(Y))), p(equation(X, Y)), p(equation(X)), "equation changed"),
}


def style(properties):
    return tag("style", tag("name", val="Clause") + tag("rPr", properties), type="paragraph", styleId="C")


def with_note(text):
    return tag("footnote", text, id=1)


WHOLE_FILES = {
    "last section": Case(
        *(
            {"section": each}
            for each in (COLUMNS + property_change("sectPr", tag("pgSz", w=11906, h=16838)), COLUMNS, "")
        ),
        "page setup changed",
    ),
    "style": Case(
        *(
            {"styles": style(each)}
            for each in ("<w:b/>" + property_change("rPr", "<w:i/>"), "<w:b/>", "<w:i/>")
        ),
        "style Clause changed",
    ),
    "list": Case(
        *(
            {"numbering": LIST.replace("</w:lvl>", tag("pPr", each) + "</w:lvl>")}
            for each in (CENTRED + property_change("pPr", RIGHT), CENTRED, RIGHT)
        ),
        "list format changed",
    ),
    "comment": Case(
        *(
            {"body": p(comment_range("A")), "comments": comment(each)}
            for each in (p("B", ins("C")), p("BC"), p("B"))
        ),
        "comment changed",
    ),
    "note inserted": Case(
        {"body": p("A", ins(note_reference())), "footnotes": with_note(p(ins("B"), mark=ins()))},
        {"body": p("A", note_reference()), "footnotes": with_note(p("B"))},
        {"body": p("A"), "footnotes": ""},
        "footnote inserted, paragraph inserted",
    ),
    "note in a deleted row": Case(
        {"body": grid(row(cell(p(note_reference())), properties=deletion())), "footnotes": with_note(p("B"))},
        {"body": END, "footnotes": ""},
        {"body": grid(row(cell(p(note_reference())))), "footnotes": with_note(p("B"))},
        "table row deleted",
    ),
}
