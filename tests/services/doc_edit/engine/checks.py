"""What must hold of every redline, as the Word file that leaves the firm."""

from tests.support.editing import ReplicaEditor
from tests.support.word_checks import new_audit_errors, outline


def send_all(desk: ReplicaEditor, *commands: dict, **request) -> list:
    results = desk.send(*commands, **request)
    assert [(each.status, each.message) for each in results if each.status != "applied"] == []
    return results


def check_and_accept(desk: ReplicaEditor, *, audit: bool = True) -> ReplicaEditor:
    """Asserts that rejecting restores the original. Returns the file with everything accepted."""
    exported = desk.export()
    assert outline(exported, "reject") == outline(desk.original, "reject")
    assert not audit or new_audit_errors(desk.original, exported) == []
    rejected, accepted = ReplicaEditor(exported), ReplicaEditor(exported)
    rejected.reject()
    assert outline(rejected.export()) == outline(desk.original, "reject")
    accepted.accept()
    return ReplicaEditor(accepted.export())
