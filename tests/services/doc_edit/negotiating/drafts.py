"""The drafts that are negotiated, and what stands in their margins."""

from tests.support.word_files import docx, run
from tests.support.word_markup import comment, commented, decimal_list, list_using, listed, p, revision, tag

SECRET = "We can go to 45."
THEIRS = docx(p(commented("Pay"), " in 14 days") + p("End"), comments=comment(p("Too short")))
REDLINED = docx(
    "".join(
        p("Cap ", revision("del", run(old)), revision("ins", run(new))) for old, new in ("12", "34", "56")
    )
)
NUMBERING = decimal_list(1, "%1", "%1.%2") + list_using(1)
START, END = tag("bookmarkStart", id=5, name="_Ref1"), tag("bookmarkEnd", id=5)


def clause(*content, level=0):
    return p(*content, style=listed(level))


def margin(desk):
    threads = (thread for beside in desk.document.threads.values() for thread in beside)
    return [(thread.quote, *(each.text for each in thread.comments)) for thread in threads]
