"""The `chambers` command.

A command's module imports gRPC, the database and the model's SDK only once it runs, so that `--help` and the
commands that need no server start quickly.
"""

import os
import sys
from typing import NoReturn

import typer

from chambers_cli import adapter, agent, audit, backups, doc, matter, prompts, serve, token, vfs
from chambers_cli.eval.command import evaluate
from chambers_cli.mcp.command import mcp
from chambers_cli.repeats import RefusingRepeats
from chambers_cli.turn import demo, redline, run
from chambers_cli.web.command import web
from chambers_core.errors import ChambersError, Invalid, TooLarge

REFUSED = 1
WRONG_CALL = 2

app = typer.Typer(
    help="Run AI agents on a law firm's matters.",
    cls=RefusingRepeats,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(redline.redline)
app.command()(serve.serve)
app.command()(web)
app.command()(token.token)
app.command()(run.run)
app.command()(audit.audit)
app.command()(mcp)
app.command("eval")(evaluate)
app.command()(backups.backup)
app.command()(backups.restore)
app.add_typer(adapter.app, name="adapter")
app.add_typer(agent.app, name="agent")
app.add_typer(doc.app, name="doc")
app.add_typer(matter.app, name="matter")
app.add_typer(prompts.app, name="prompts")
app.add_typer(vfs.app, name="vfs")


def main() -> None:
    # gRPC writes notes of its own to standard error, where a person expects one sentence.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    try:
        app(prog_name="chambers")
    except (Invalid, TooLarge) as error:
        _fail(error.message, WRONG_CALL)
    except ChambersError as error:
        _fail(error.message, REFUSED)
    except OSError as error:
        subject = error.filename or "a file"
        _fail(f"Cannot use {subject} ({error.strerror or error}); check it and try again.", WRONG_CALL)
    except Exception as error:
        if os.environ.get("CHAMBERS_TRACEBACK"):
            raise
        fault = type(error).__name__
        _fail(f"Chambers met a fault of its own ({fault}); set CHAMBERS_TRACEBACK=1 to see where.", REFUSED)


def _fail(message: str, code: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(code)
