"""`section_node_id`."""

import pytest

from tests.services.doc_edit.engine.checks import send_all
from tests.services.doc_edit.engine.clauses import list_op, table
from tests.support.editing import Editor, edit


@pytest.mark.parametrize(("head", "inside"), [(0, [0, 1, 2, 3, 4]), (1, [1, 2, 3]), (2, [2]), (5, [5, 6])])
def test_a_section_is_a_clause_with_its_sub_clauses(editor, head, inside):
    commands = [edit(None, "Changed", block_id=block) for block in range(8)]

    results = editor.send(*commands, section_node_id=editor.ids[head])

    assert [each.status for each in results] == [
        "applied" if n in inside else "out_of_section" for n in range(8)
    ]


def test_a_section_confines_searches_and_ranges(editor):
    section = {"section_node_id": editor.ids[1]}

    results = editor.send(
        edit("Pay", "Settle", occurrence="all"), edit("year", "day"), list_op("unwrap", 3, 4), **section
    )

    assert [each.status for each in results] == ["applied", "out_of_section", "out_of_section"]
    assert (editor.texts[1], editor.texts[4]) == ("Settle these:", "Pay on time.")


def test_a_table_is_a_section():
    editor = Editor.of("Rent", table("Rent", "Rates"), "Rent")

    send_all(editor, edit("Rent", "Tax"), section_node_id=editor.document.blocks()[1].table_id)

    assert editor.texts == ["Rent", "Tax", "Rates", "Rent"]
