"""`section_node_id`."""

import pytest

from tests.services.doc_edit.engine.checks import send_all
from tests.services.doc_edit.engine.clauses import list_op, table
from tests.support.editing import ReplicaEditor, edit


@pytest.mark.parametrize(("head", "inside"), [(0, [0, 1, 2, 3, 4]), (1, [1, 2, 3]), (2, [2]), (5, [5, 6])])
def test_a_section_is_a_clause_with_its_sub_clauses(desk, head, inside):
    commands = [edit(None, "Changed", block_id=block) for block in range(8)]

    results = desk.send(*commands, section_node_id=desk.ids[head])

    assert [each.status for each in results] == [
        "applied" if n in inside else "out_of_section" for n in range(8)
    ]


def test_a_section_confines_searches_and_ranges(desk):
    section = {"section_node_id": desk.ids[1]}

    results = desk.send(
        edit("Pay", "Settle", occurrence="all"), edit("year", "day"), list_op("unwrap", 3, 4), **section
    )

    assert [each.status for each in results] == ["applied", "out_of_section", "out_of_section"]
    assert (desk.texts[1], desk.texts[4]) == ("Settle these:", "Pay on time.")


def test_a_table_is_a_section():
    desk = ReplicaEditor.of("Rent", table("Rent", "Rates"), "Rent")

    send_all(
        desk, edit("Rent", "Tax"), section_node_id=desk.document.stories["default"].children[1].attrs["id"]
    )

    assert desk.texts == ["Rent", "Tax", "Rates", "Rent"]
