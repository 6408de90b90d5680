import base64
import random

import pytest

from chambers_core.passages import SpanState
from chambers_word.html.content import html_spans
from tests.libs.readers.reading import Reading
from tests.support import uploads

HIDING = (
    "display:none", "visibility:hidden", "opacity:0", "font-size:0", "font-size: 1px", "color:#FFF",
    "color:transparent", "color:red;background:red", "max-height:0;overflow:hidden", "left:-9999px",
    "mso-hide:all", "font-size:0.01em", "font:bold 0px serif", "clip:rect(0,0,0,0)", "transform:scale(0)",
    "color:rgb(255 255 255)", "background:#00f none;color:#00f", "opacity:0.01", "height:0;overflow-y:hidden",
    "-webkit-text-fill-color:transparent", "--ink:white;color:var(--ink)",
)  # fmt: skip


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        *((f"in <{tag}>14</{tag}>30", "in ~~14~~30") for tag in ("s", "del", "strike")),
        ("<s><p>a b</p><p>c</s> d", "~~a b\nc~~ d"),
        ("<p><s>a<p>b</s> c", "~~a\nb~~ c"),
        ('<b style="TEXT-DECORATION: underline line-through">a <i>b</i></b> c', "~~a b~~ c"),
        (
            "<style><!-- p > .x {text-decoration-line:line-through} --></style><p><u class='y x'>a</u>b",
            "~~a~~b",
        ),
        ("<style>#a{display:inline} .x{display:none}</style><b class=x id=a>a</b>", "a"),
        ("<style>b{display:none!important}</style><b style='display:inline'>a</b>", "<hidden>a</hidden>"),
        ("<style>@media (max-width:500px){b{display:none}} b::after{content:'!'}</style><b>a</b>", "a!"),
        ('<s style="text-decoration:none">a</s>', "a"),
        ('$320<sup>1</sup> m<b style="vertical-align:super">2</b>', "$320<sup>1</sup> m<sup>2</sup>"),
        *((f'a <b style="{each}">b</b> c', "a <hidden>b</hidden> c") for each in HIDING),
        ("<p hidden>a</p><font color=white>b</font>", "<hidden>ab</hidden>"),
        ('<table bgcolor=navy><td style="color:white;font-size:0.9em">a</table>', "a"),
        ('<div style="font-size:0"><b style="font-size:12px">a</b></div>', "a"),
        (
            "<ol start=4><li>a<li value=9><p>b<ol type=i><li>c<li>d</ol><li>e",
            "4. a\n9. b\ni. c\nii. d\n10. e",
        ),
        ("<ol reversed><li>a<li><s>b</s></ol><ul><li>c", "2. a\n1. ~~b~~\n• c"),
        ('<ol start=28 style="list-style-type:upper-alpha"><li>a', "AB. a"),
        (
            '<img alt="Signed"><img width=1 height=1><svg><text>5</text></svg>',
            "[picture: Signed][picture: 5]",
        ),
        ("<input type=checkbox checked> a <input type=radio> b <input value=c>", "☒ a ☐ b c"),
        ("<select><option>a<option selected>b</select>", "b"),
        ("a<blockquote>b<br>c<blockquote>d</blockquote></blockquote>e", "a\n> b\n> c\n> > d\ne"),
        ("<table><tr><td><p>a</p><td><td><p>c</p><tr><td>d</table>", "a | | c\nd"),
        (
            "<new-thing></new-thing> <other-thing>a</other-thing><o:p></o:p><iframe></iframe>",
            "[new-thing] a[frame]",
        ),
        ("<style>:root{--gone:line-through} b{text-decoration:var(--gone)}</style><b>14</b>30", "~~14~~30"),
        ("<style>@media (max-width:5000px){b{display:none}}</style><b>a</b>", "<hidden>a</hidden>"),
        ("<font color=ffffff>a</font>b<dialog>c</dialog>", "<hidden>a</hidden>b<hidden>c</hidden>"),
        ('<b style="opacity:0.5;color:color();font:700 9pt/1px serif;background:lab(0 0 0)">a</b>', "a"),
        ('<p style="background:#fff url(a.png);color:#fff">a', "[background picture]a"),
        ("<table background=a.png><td>a</table>", "[background picture]\na"),
        ('<p style="display:flex"><b>14</b><b>30</b>', "14 30"),
        ('$320<b style="position:relative;bottom:1ex">1</b>', "$320<sup>1</sup>"),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>1<td>2<td>3</table>",
            "a | b | | c\n| 1 | 2 | 3",
        ),
        ('<b style="font-family:Wingdings">&#254;</b> a <font face=Symbol>&#163;</font>5', "☑ a ≤5"),
        ("<pre>a\nb</pre><script>c</script>", "a\nb"),
        pytest.param("<div>" * 3000 + "a", "a", id="deep"),
    ],
)
def test_html_reads_as_a_browser_shows_it(source, expected):
    mail = uploads.mail("Hi", source, subtype="html").as_bytes()

    assert Reading("a.html", source.encode()).text == expected
    assert Reading("a.eml", mail).text.partition("\n\n")[2] == expected


def test_no_word_is_lost_or_repeated_however_html_is_broken():
    rng = random.Random(1)
    tags = ["s", "sup", "p", "li", "ol", "table", "td", "tr", "blockquote", "pre", "b", "x-y", "br"]
    for _ in range(300):
        attributes = rng.choice(["", " start=x", " hidden", ' style="color:rgb(;;font:"', " value=-3"])
        source = "".join(f"<{rng.choice(['', '/'])}{rng.choice(tags)}{attributes}>w{n}w" for n in range(12))

        text = "".join(span.text for span in html_spans(source))

        assert [text.count(f"w{n}w") for n in range(12)] == [1] * 12, source


def test_a_marker_separates_the_rows_of_a_table():
    assert Reading("a.html", b"<table><tr><td>a<tr><td>b</table>c").in_state(SpanState.MARKER) == "\n\n"


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("gb2312", "gb18030", "合同 喆𠮷"),
        ("windows-874", "cp874", "สัญญาเช่า"),
        ("ks_c_5601-1987", "cp949", "계약 똠"),
        ("Shift_JIS", "cp932", "契約①"),
        ("iso-8859-1", "cp1252", "“€5”"),
        ("iso-8859-8-i", "iso8859-8", "חוזה"),
        ("utf-7", "utf-7", "Zoë"),
        ("unknown", "utf-8", "Zoë"),
    ],
)
def test_a_charset_label_means_what_it_does_in_a_browser(label, codec, text):
    data = text.encode(codec)
    word, escaped = (
        f"=?{label}?B?{base64.b64encode(data).decode()}?=",
        "".join(f"%{each:02X}" for each in data),
    )
    parts = (
        f"Subject: {word}\nContent-Type: multipart/mixed; boundary=b\n",
        f"Content-Type: text/plain; charset={label}\n\nTEXT",
        f"Content-Type: text/html\n\n<meta charset={label}>TEXT",
        f'Content-Type: image/png; name="{word}"\n\nx',
        f"Content-Disposition: attachment; filename*={label}''{escaped}\n\nx",
    )

    found = Reading("a.eml", "\n--b\n".join(parts).encode().replace(b"TEXT", data) + b"\n--b--\n")

    assert (found.text, found.attachments) == (f"Subject: {text}\n\n{text}\n\n{text}", [text, text])
    assert Reading("a.html", f"<meta charset={label}>".encode() + data).text == text


def test_a_header_with_no_label_is_in_the_charset_of_the_body():
    mail = "Subject: Договор\nContent-Type: text/plain; charset=koi8-r\n\nДа".encode("koi8-r")

    assert Reading("a.eml", mail).text == "Subject: Договор\n\nДа"


def test_one_bad_byte_does_not_garble_the_rest():
    assert Reading("a.eml", "Subject: a\n\n合同".encode() + b"\xff").text.endswith("合同\ufffd")


@pytest.mark.parametrize(("option", "first"), [("", "un lawful"), ("; delsp=yes", "unlawful")])
def test_flowed_lines_are_joined(option, first):
    mail = f"Content-Type: text/plain; format=flowed{option}\n\n"
    mail += "un \nlawful\n From\n> un \n> lawful \nNo\n-- \nAda"

    assert (
        Reading("a.eml", mail.encode()).text.replace(" \n", "\n") == f"{first}\nFrom\n> {first}\nNo\n--\nAda"
    )


def test_a_delivery_report_is_read_and_an_unknown_part_is_an_attachment():
    found = Reading(
        "a.eml",
        b"Content-Type: multipart/report; boundary=b\n\n--b\nContent-Type: message/delivery-status\n\n"
        b"Action: failed\n--b\nContent-Type: x-new/thing\n\nx\n--b--\n",
    )

    assert (found.text, found.attachments) == ("[message/delivery-status]\nAction: failed", ["attachment"])


def read_parts(kind, *parts):
    body = "".join(f"--b\nContent-Type: text/{each}\n" for each in parts)
    return Reading("a.eml", f"Content-Type: multipart/{kind}; boundary=b\n\n{body}--b--\n".encode())


def test_only_the_html_alternative_is_read_wherever_it_comes():
    plain, html, invitation = "plain\n\n1430", "html\n\n<s>14</s>30", "calendar\n\nBEGIN:VCALENDAR"
    found = read_parts("alternative", plain, html, invitation)

    assert (found.text, found.attachments) == ("~~14~~30", ["attachment.ics"])
    assert read_parts("alternative", html, plain).text == "~~14~~30"


def test_a_style_sheet_in_another_part_applies():
    assert (
        read_parts("related", "html\n\n<b>14</b>30", "css\n\nb{text-decoration:line-through}").text
        == "~~14~~30"
    )


def test_no_recipient_is_lost_from_a_list_that_breaks_the_rules():
    mail = b'To: "=?utf-8?Q?Zo=C3=AB?=" <z@example.com>; b@example.com;\n Lee, Ann <a@b@example.com>\n\n'

    assert (
        Reading("a.eml", mail).text == 'To: "Zoë" <z@example.com>; b@example.com; Lee, Ann <a@b@example.com>'
    )
