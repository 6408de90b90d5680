"""What fuzzing has found in edit requests. Findings in pushed updates are in doc-edit's `test_pushes.py`."""

from tests.support.editing import Desk, withdraw


def test_a_block_is_split_inside_a_comment_that_the_same_batch_withdraws():
    desk = Desk.of("First part. Second part.")
    comment = desk.one({"type": "comment", "block_id": 0, "text": "Too long."})
    results = desk.send({"type": "split", "find": "Second"}, withdraw(comment.comment_id))
    assert ([each.status for each in results], desk.texts) == (
        ["applied"] * 2,
        ["First part.", "Second part."],
    )
