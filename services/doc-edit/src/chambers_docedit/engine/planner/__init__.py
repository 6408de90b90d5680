"""Turns an edit request into steps, and a result for each command. Planning never changes the document.

Start at `batch.plan_batch`. It calls a handler in `commands/` for each command. A handler finds its target
with `targets`, and adds steps to a `CommandContext`, using `text/` within a block and `blocks/` for whole
blocks. If it cannot, it raises `CommandError`, which becomes the command's result.
"""
