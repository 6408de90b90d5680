"""Elements that can contain text within a paragraph, and elements that can appear next to text."""

from tests.support.word_files import run
from tests.support.word_markup import (
    PICTURE,
    code,
    comment,
    comment_range,
    control,
    field,
    note_reference,
    p,
    row,
    runs,
    table,
    tag,
    text_box,
)

PARTS = {
    "links": {"site": "https://example.com"},
    "comments": comment(p("Too short?")),
    "footnotes": tag("footnote", p("A note"), id=1),
}
LINK = ' HYPERLINK "https://example.com" '


def hyperlink(text):
    return f'<w:hyperlink r:id="site" w:history="1">{runs(text)}</w:hyperlink>'


CONTAINERS = {
    "link": hyperlink,
    "link field": lambda text: field(LINK, text),
    "form field": lambda text: field(" FORMTEXT ", text),
    "control": lambda text: control(runs(text)),
    "control in a link in a control": lambda text: control(hyperlink(control(runs(text)))),
    "smart tag": lambda text: tag("smartTag", runs(text), element="date"),
    "bookmark": lambda text: tag("bookmarkStart", id=7, name="term") + runs(text) + tag("bookmarkEnd", id=7),
    "comment": comment_range,
    "text box": lambda text: text_box(p(text)),
    "box in a box": lambda text: text_box(p(text_box(p(text)))),
    "table in a box": lambda text: text_box(table(row(text)) + p()),
}
NEIGHBOURS = {name: wrap("inner") for name, wrap in CONTAINERS.items()} | {
    "picture": PICTURE,
    "note": note_reference(),
    "cross-reference": field(r" REF term \h ", "inner"),
    "simple field": tag("fldSimple", run("inner"), instr="TITLE"),
    "field in a field's code": field(code("IF ") + field("PAGE", "7") + code(' = 7 "inner"'), "inner"),
    "page break": '<w:r><w:br w:type="page"/></w:r>',
    "equation": "<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>",
    "symbol": '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>',
}
