"""Checks that must hold for every exported redline."""

from tests.support.editing import Editor
from tests.support.word_checks import new_audit_errors, outline


def send_all(editor: Editor, *commands: dict, **request) -> list:
    results = editor.send(*commands, **request)
    assert [(each.status, each.message) for each in results if each.status != "applied"] == []
    return results


def check_and_accept(editor: Editor, *, audit: bool = True) -> Editor:
    """Asserts that rejecting restores the original. Returns the file with everything accepted."""
    exported = editor.export()
    assert outline(exported, "reject") == outline(editor.original, "reject")
    assert not audit or new_audit_errors(editor.original, exported) == []
    rejected, accepted = Editor(exported), Editor(exported)
    rejected.reject()
    assert outline(rejected.export()) == outline(editor.original, "reject")
    accepted.accept()
    return Editor(accepted.export())
