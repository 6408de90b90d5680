"""Starts runtime processes quickly, by forking them from a server that has already done the imports."""

import multiprocessing
import os
import runpy

_CONTEXT = multiprocessing.get_context("forkserver")


def forked_runtime(environment: dict[str, str]) -> multiprocessing.Process:
    _CONTEXT.set_forkserver_preload(["chambers_runtime.app", "chambers_runtime.models.claude", "pytest"])
    (process := _CONTEXT.Process(target=_serve, args=[environment])).start()
    return process


def _serve(environment: dict[str, str]) -> None:
    os.environ.update(environment)
    runpy.run_module("chambers_runtime", run_name="__main__")
