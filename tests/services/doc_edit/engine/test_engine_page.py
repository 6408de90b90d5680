"""Runs the examples in docs/reference/engine.md."""

import chambers_docedit
from chambers_ops.demo.sample import agreement
from tests.support.manual import examples, read_page


def test_the_examples_print_what_the_page_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "agreement.docx").write_bytes(agreement())
    names, printed = {}, []
    for example in examples("engine.md", "python"):
        exec(example, names)
        printed.append(capsys.readouterr().out)
    assert printed == examples("engine.md", "text")


def test_the_page_mentions_every_public_name():
    page = read_page("engine.md")
    names = [*chambers_docedit.__all__, *vars(chambers_docedit.Document)]
    assert [name for name in names if not name.startswith("_") and f"`{name}" not in page] == []
