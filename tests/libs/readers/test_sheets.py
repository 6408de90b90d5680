import io
import random
import zipfile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font, PatternFill

from chambers_core.passages import SpanState
from chambers_readers.sheets.number_formats import CellFormat
from tests.libs.readers.reading import Reading
from tests.support import uploads


def read(book):
    book.save(saved := io.BytesIO())
    return Reading("a.xlsx", saved.getvalue())


def read_xml(sheet, **related):
    """Each related part is named by the type of its relationship."""
    links = "".join(f'<Relationship Id="{each}" Type="x/{each}" Target="../{each}.xml"/>' for each in related)
    parts = {f"xl/{kind}.xml": f'<root xmlns="x">{xml}</root>' for kind, xml in related.items()}
    parts["xl/worksheets/sheet1.xml"] = f'<worksheet xmlns="x">{sheet}</worksheet>'
    parts["xl/worksheets/_rels/sheet1.xml.rels"] = f"<Relationships>{links}</Relationships>"
    original = zipfile.ZipFile(io.BytesIO(uploads.workbook(A=[])))
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, content in ({each: original.read(each) for each in original.namelist()} | parts).items():
            archive.writestr(name, content)
    return Reading("a.xlsx", saved.getvalue()).text.splitlines()[1:]


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("0.0%", 0.0525, "5.3%"),
        ("0.00", 1.005, "1.01"),
        ('"£"#,##0.00', -1234567.5, "-£1,234,567.50"),
        ("#,##0.00 [$€-407]", 1200, "1,200.00 €"),
        ('_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_)', -1200, "$(1,200)"),
        ('_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_)', 0, "$-"),
        ("0.00;[Red]0.00", -5, "-5.00"),
        ('0.0,,"m"', 2_450_000, "2.5m"),
        ("00-00-00", 40211, "04-02-11"),
        ("#.##", 0.5, ".5"),
        ("0.00E+00", 12345, "1.23E+04"),
        ("# ?/?", 2.75, "2 3/4"),
        ('[>=1000]0,"k";0', 999, "999"),
        ('General" days"', 30, "30 days"),
        ("dddd d mmmm yyyy", 46480, "Saturday 3 April 2027"),
        ("dd/mm/yy h:mm AM/PM", 46480.75, "03/04/27 6:00 PM"),
        ("[h]:mm:ss", 1.5, "36:00:00"),
        ("yyyy-mm-dd", 1, "1900-01-01"),
        ("yyyy-mm-dd", 1e12, "1000000000000"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(code, value, shown):
    assert CellFormat(code).number(value).strip() == shown


def test_no_format_fails():
    rng = random.Random(1)
    tokens = [*'0#?.,%;/@"\\_*[] ymdhs', "E+", "[h]", "[>5]", "[$-", "AM/PM", "General", "ss.00"]
    for _ in range(3000):
        code = CellFormat("".join(rng.choices(tokens, k=rng.randrange(9))))

        assert isinstance(code.number(rng.choice([0, -1.5, 46480.2, 1e300, 1e-300])) + code.text("a"), str)


def test_cells_keep_their_meaning():
    sheet = (book := openpyxl.Workbook()).active
    rich = CellRichText("in ", TextBlock(InlineFont(strike=True), "14"), "30")
    raised = CellRichText("$320", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    for row in (
        ["#REF!", "=2*600", True],
        [rich, raised, "void"],
        [0.05, 7, "white", "x", "seen"],
        ["folded"],
    ):
        sheet.append(row)
    sheet["A3"].number_format, sheet["B3"].number_format = "0%", ";;;"
    sheet["C2"].font, sheet["C3"].font, sheet["E3"].font = Font(strike=True), *[Font(color="FFFFFF")] * 2
    sheet["E3"].fill = PatternFill("solid", "000080")
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["D"].hidden = True
    sheet["A5"], sheet["ZZ5"] = "near", "far"
    (secret := book.create_sheet("Floor")).append([900])
    secret.sheet_state = "veryHidden"

    found = read(book)

    assert found.text.splitlines()[1:] == [
        "1: #REF! | [formula with no stored value: =2*600] | TRUE",
        "2: in ~~14~~30 | $320<sup>1</sup> | ~~void~~",
        "3: 5% | <hidden>7</hidden> | <hidden>white</hidden> | <hidden>x</hidden> | seen",
        "4: <hidden>folded</hidden>",
        "5: near | [700 empty cells] | far",
        "[Sheet Floor, hidden]",
        "1: <hidden>900</hidden>",
    ]
    assert found.in_state(SpanState.STRUCK) == "14void"


def test_what_lies_over_the_cells_is_read_or_marked():
    sheet = (book := openpyxl.Workbook()).active
    sheet["B2"].comment, sheet.oddFooter.center.text = Comment("Disputed", "Ada"), "Draft &P"
    sheet.add_chart(BarChart())
    sheet.add_image(Image(io.BytesIO(uploads.picture((9, 9)))))
    sheet.conditional_formatting.add("A1:A9", FormulaRule(["A1>5"], font=Font(strike=True)))
    book.create_chartsheet("Trend").add_chart(BarChart())

    assert read(book).text.splitlines()[1:] == [
        "[A rule that is not applied here may strike or reformat A1:A9.]",
        "[Printed footer] Draft",
        "[chart]",
        "[picture]",
        "[Comment on B2 by Ada] Disputed",
        "[Sheet Trend]",
        "[chart]",
    ]


def test_text_boxes_threads_controls_and_unknown_objects():
    runs = '<r><t>Is </t></r><r><rPr strike="sngStrike"/><t>not</t></r>'
    box = "<textbox><div>Agreed</div></textbox>"

    assert read_xml(
        "",
        drawing=f"<twoCellAnchor><from/><grpSp><sp><p>{runs}</p></sp><newShape/></grpSp></twoCellAnchor>",
        comments='<comment ref="A1"><text><t>Your version of Excel</t></text></comment>',
        threadedComment='<threadedComment ref="A1" parentId="1"><text>Yes</text></threadedComment>',
        vmlDrawing=f'<shape>{box}<ClientData ObjectType="Checkbox"><Checked>1</Checked></ClientData></shape>',
        newPart="",
    ) == ["[Reply on A1] Yes", "[Text box] Is ~~not~~", "[newShape]", "[Check box] ☒ Agreed", "[newPart]"]


def test_stored_results_shared_formulas_and_merged_cells():
    rows = (
        '<row><c><f>1+1</f><v>2</v></c><c><v>9</v></c><c t="str"><f>""</f><v/></c></row>'
        '<row><c r="A2"><f si="0">A1*2</f><v>4</v></c><c><f si="0"/></c></row>'
    )

    assert read_xml(f'<sheetData>{rows}</sheetData><mergeCells><mergeCell ref="A1:B1"/></mergeCells>') == [
        "1: 2 | <hidden>9</hidden>",
        "2: 4 | [formula with no stored value: =A1*2 as copied from A2]",
    ]


def test_a_workbook_of_another_kind_says_what_is_not_read():
    names = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ("office", "table")
    )
    cell = '<table:table-cell office:value-type="percentage" office:value="0.05"/>'
    table = f'<table:table table:name="Rent"><table:table-row>{cell}</table:table-row></table:table>'
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document-content {names}>{table}</office:document-content>")

    notice, *rest = Reading("a.ods", saved.getvalue()).text.splitlines()

    assert (notice.startswith("[Only stored values"), rest) == (True, ["[Sheet Rent]", "1: 0.05"])
