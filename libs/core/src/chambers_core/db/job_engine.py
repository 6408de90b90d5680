"""One service's instance of DBOS, which holds the job queues and shares them between replicas.

DBOS's public API runs one instance in a process, but we may run several services in one. So this module makes
its instances directly. It is the only one that uses DBOS, whose version is pinned for that reason.
"""

import json
import sqlite3
import threading
import uuid
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from dbos._core import decorate_workflow
from dbos._dbos import DBOSRegistry
from dbos._error import DBOSQueueDeduplicatedError

from chambers_core.db.backends import ABANDONED_SECONDS, CONNECTION_OPTIONS, SqliteBackend

_APPLICATION = "chambers"
_WORKFLOW = "job"
_VERSION = "1"
"""DBOS runs a job only under the version that queued it. Change it if the workflow's arguments change."""
_EXECUTOR = uuid.uuid4().hex
_FINISHED = ("SUCCESS", "ERROR")
_launching = threading.Lock()

JobKey = tuple[str, ...]
"""The queue's name, the firm, and the job's other ids."""


@dataclass(frozen=True)
class QueueLimits:
    name: str
    concurrency: int
    concurrency_per_firm: int


class JobEngine:
    """Every method blocks. An *execution* is one try at a job, and is one workflow of DBOS."""

    def __init__(
        self,
        url: sa.URL,
        queues: Collection[QueueLimits],
        run: Callable[[str, JobKey, int], None],
        on_finished: Callable[[str], None],
    ) -> None:
        """Both callbacks get an execution's id, on its own thread. `run` also gets its earlier failures."""
        self._sqlite = SqliteBackend(url) if url.get_backend_name() == "sqlite" else None
        self._engine = _create_engine(url)
        self._on_finished = on_finished
        self._queues = [queue.name for queue in queues]
        storage: dict[str, Any] = {
            "system_database_engine": self._engine,
            "dbos_system_schema": url.query.get("schema"),
            "serializer": DBOSPortableJSONSerializer(),
            "use_listen_notify": False,
        }
        self._client = DBOSClient(**storage, application_name=_APPLICATION, retry_connection_errors=False)
        self._system = self._client._sys_db
        self._executions = self._system.tables.workflow_status
        self._system.run_migrations()
        for queue in queues:
            self._client.register_queue(
                queue.name,
                worker_concurrency=queue.concurrency,
                partition_worker_concurrency=queue.concurrency_per_firm,
            )
        self._dbos = self._launch(storage, lambda execution, key, failures: run(execution, (*key,), failures))

    def _launch(self, storage: dict[str, Any], run: Callable[[str, list[str], int], None]) -> DBOS:
        config: Any = storage | {
            "name": _APPLICATION,
            "system_database_url": self._engine.url.render_as_string(),
            "application_version": _VERSION,
            "executor_id": _EXECUTOR,
            "run_migrations": False,
            # It would log each job that was erased or taken over as an error. `Jobs` logs real failures.
            "log_level": "CRITICAL",
            # Nothing is notified, but stopping waits for this interval to end.
            "notification_listener_polling_interval_sec": 0.05,
        }
        dbos = object.__new__(DBOS)
        with _launching:
            DBOS.__init__(dbos, config=config)
            dbos._registry = DBOSRegistry()
            decorate_workflow(dbos._registry, _WORKFLOW, max_recovery_attempts=None)(run)
            dbos._listening_queues = self._queues
            dbos._active_workflows_set.on_idle = self._on_finished
            dbos._launch()
        # Otherwise an outage would keep the process from exiting. An unrecorded job is taken over anyway.
        dbos._sys_db._retry_connection_errors = False
        return dbos

    def add(self, jobs: Collection[tuple[JobKey, float, int, int]]) -> None:
        """Queue each job that is not already waiting or running, with its delay, failures and priority."""
        columns = self._executions.c
        is_listed = columns.deduplication_id.in_([json.dumps(key) for key, *_ in jobs])
        queued = set(self._select(columns.queue_name.in_(self._queues), is_listed).values())
        for key, delay, failures, priority in jobs:
            if key not in queued:
                options: EnqueueOptions = {
                    "workflow_name": _WORKFLOW,
                    "workflow_id": (execution := uuid.uuid4().hex),
                    "app_version": _VERSION,
                    "queue_name": key[0],
                    "queue_partition_key": key[1],
                    "deduplication_id": json.dumps(key),
                    "priority": priority + 1,  # DBOS counts from 1.
                }
                if delay:
                    options["delay_seconds"] = delay
                with suppress(DBOSQueueDeduplicatedError):
                    self._client.enqueue(options, execution, key, failures)
        self.wake({key[0] for key, *_ in jobs})

    def wake(self, queues: Iterable[str]) -> None:
        """Start what can be started now. Otherwise each queue is polled once a second."""
        for name in queues:
            self._dbos._queue_wake_event(name).set()

    def list_unfinished(self) -> dict[str, JobKey]:
        """Return the job of each execution that is waiting, or running on any replica."""
        return self._select(self._executions.c.deduplication_id.is_not(None))

    def renew_leases(self, executions: Collection[str]) -> set[str]:
        """Return those that still exist."""
        columns = self._executions.c
        update = self._executions.update().where(columns.workflow_uuid.in_(executions))
        with self._system.engine.begin() as connection:
            renewal = update.values(updated_at=self._system._now_ms_sql()).returning(columns.workflow_uuid)
            return set(connection.scalars(renewal))

    def delete_abandoned(self, lease_seconds: float) -> bool:
        """Delete what stopped replicas and other versions have left, and return whether there was any."""
        columns = self._executions.c
        query = sa.select(columns.workflow_uuid).where(
            columns.status.in_(("PENDING", *_FINISHED)) | (columns.application_version != _VERSION),
            columns.updated_at < self._system._now_ms_sql() - int(1000 * lease_seconds),
        )
        with self._system.engine.begin() as connection:
            abandoned = connection.scalars(query).all()
        self.delete(abandoned)
        return bool(abandoned)

    def delete(self, executions: Collection[str]) -> None:
        if executions:
            self._client.delete_workflows(list(executions))

    def erase(self, executions: Collection[str]) -> None:
        """Delete these and every finished execution. With SQLite, no trace of them stays in the files."""
        columns = self._executions.c
        with self._system.engine.begin() as connection:
            query = sa.select(columns.workflow_uuid).where(columns.status.in_(_FINISHED))
            finished = connection.scalars(query).all()
        self.delete([*executions, *finished])
        if self._sqlite:
            self._sqlite.purge_deleted_rows()

    def drain(self) -> None:
        """Start no more executions, and wait for those that are running."""
        for stopping in self._dbos.background_thread_stop_events:
            stopping.set()
        self._dbos._executor.shutdown()

    def close(self) -> None:
        self._dbos._destroy(workflow_completion_timeout_sec=0)
        self._engine.dispose()
        if self._sqlite:
            self._sqlite.engine.dispose()

    def _select(self, *conditions: sa.ColumnElement[bool]) -> dict[str, JobKey]:
        query = sa.select(*self._executions.c["workflow_uuid", "deduplication_id"]).where(*conditions)
        with self._system.engine.begin() as connection:
            return {execution: tuple(json.loads(key)) for execution, key in connection.execute(query)}


def _create_engine(url: sa.URL) -> sa.Engine:
    if url.get_backend_name() == "sqlite":
        engine = sa.create_engine(url, connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"})
        sa.event.listen(engine, "connect", _configure_sqlite)
        return engine
    options = f"{url.query.get('options', '')} -c idle_in_transaction_session_timeout={ABANDONED_SECONDS}s"
    return sa.create_engine(
        url.set(drivername="postgresql+psycopg").difference_update_query(["schema"]),
        pool_size=4,
        max_overflow=2,
        pool_pre_ping=True,
        connect_args={**CONNECTION_OPTIONS, "application_name": "chambers-jobs", "options": options},
    )


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # A power cut may lose the last commits, but the service's own tables say what is left to do.
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
