"""Fills pending cells in the background. Each row is one job, which runs the agent on its source."""

from collections.abc import Mapping
from dataclasses import replace

from chambers_core.errors import Denied, Unauthenticated
from chambers_core.jobs import Jobs
from chambers_runtime.framework.children import AgentFailed, AgentInput
from chambers_runtime.runs.children import ChildRuns
from chambers_runtime.runs.launcher import RunLauncher
from chambers_runtime.tables import store
from chambers_runtime.tables.answers import RowParams, final_cells
from chambers_runtime.tables.model import Cell, CellState
from chambers_runtime.tables.sources import is_deleted
from chambers_runtime.tables.store import RowTask

AGENT = "tabular-review"

_DENIED = "Access to the source was denied while the table was being filled."


class TableFiller:
    def __init__(self, launcher: RunLauncher, jobs: Jobs, children: ChildRuns) -> None:
        self._database = launcher.database
        self._grants = launcher.grants
        self._children = children
        self._queue = jobs.add_queue(
            "review-rows",
            pending=store.PENDING_TASKS,
            run=self._fill,
            concurrency=launcher.settings.child_runs,
            concurrency_per_firm=launcher.settings.child_runs_per_firm,
        )

    async def sync_jobs(self, firm: str) -> None:
        """Call this after adding or cancelling tasks. It returns once the cancelled runs are gone."""
        for task in await self._database.read(store.get_tasks, firm=firm, columns="[]"):
            await self._delete(task)
        self._queue.enqueue_pending()

    async def _fill(self, firm: str, table_id: str, row_id: str, grant_id: str) -> None:
        """If it raises, as it does in an outage or while a scan is being recognised, it is tried again."""
        key = {"firm": firm, "table_id": table_id, "row_id": row_id, "grant_id": grant_id}
        for task in await self._database.read(store.get_tasks, **key):
            if task.columns and (found := await self._database.read(store.get_task_row, task)):
                table, row = found
                try:
                    task, cells = await self._answer(task, table.matter, row.source)
                except Unauthenticated:
                    await self._database.write(store.pause_tasks, task)
                    return
                await self._database.write(store.complete_task, task, cells)
            await self._delete(task)

    async def _answer(self, task: RowTask, matter: str, source: str) -> tuple[RowTask, Mapping[str, Cell]]:
        """After a crash, each part that was finished gives its stored output and calls no model."""
        progress, part = None, 0
        try:
            while progress is None or progress.part.next_page_token:
                if (part := part + 1) > task.parts:
                    task = replace(task, parts=part)
                    await self._database.write(store.update_tasks, task.key, parts=part)
                given = AgentInput(params=RowParams(source=source, columns=task.columns, earlier=progress))
                answers = await self._children.run(task.parent, task.run_keys[part - 1], AGENT, given, matter)
                progress = answers.progress
            return task, final_cells(progress)
        except Denied:
            reason = _DENIED
        except AgentFailed as error:
            reason = error.message
            # The source may have been deleted after it was listed, but before its row was stored.
            if await is_deleted(self._grants.resume(task.firm, task.grant_id), source):
                await self._database.erase(store.delete_unanswered_row, task)
        return task, {column.name: Cell(state=CellState.FAILED, reason=reason) for column in task.columns}

    async def _delete(self, task: RowTask) -> None:
        """The runs go first. They hold the source's text, and only the task says which they are."""
        for key in task.run_keys:
            await self._children.forget(task.parent, key)
        await self._database.write(store.delete_task, task)
