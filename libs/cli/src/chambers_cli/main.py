"""The entry point: registers the commands, and turns errors into a message and an exit code."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup, TyperOption

from chambers_cli.commands import (
    adapter,
    agent,
    audit,
    backup,
    demo,
    doc,
    eval,
    matter,
    mcp,
    prompts,
    redline,
    review,
    run,
    serve,
    token,
    usage,
    vfs,
    web,
)
from chambers_cli.output.terminal import filtered_output, printable
from chambers_core.errors import ChambersError, Invalid, TooLarge
from chambers_core.tuning import tune_garbage_collector

_EXIT_FAILURE = 1
_EXIT_USAGE = 2


class _RootGroup(TyperGroup):
    """Rejects two mistakes in any command's options.

    Of a repeated option, Typer would silently keep the last value. An empty one, as from an unset shell
    variable, would act as if it were left out, so that `--matter "$ID"` would mean the whole firm.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        command: Any = self
        rest = list(args)
        while isinstance(command, TyperGroup) and rest and rest[0] in command.commands:
            command = command.commands[rest.pop(0)]
        # Other mistakes are left to the real parse, which reports them with the command's usage.
        values, _, given = command.make_parser(typer.Context(command, resilient_parsing=True)).parse_args(
            rest
        )
        for option, count in Counter(given).items():
            if not isinstance(option, TyperOption) or option.is_flag:
                continue
            if "" in (values[option.name] if option.multiple else [values[option.name]]):
                raise Invalid(f"{option.opts[0]} is empty; give it a value, or leave it out.")
            if count > 1 and not option.multiple:
                raise Invalid(f"{option.opts[0]} takes one value, and was given {count}; give it once.")
        with _printable_usage_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _printable_usage_errors():
            return super().invoke(ctx)


@contextmanager
def _printable_usage_errors() -> Iterator[None]:
    """Typer prints these through Rich, and they quote arguments, such as the names that `*.docx` gives."""
    try:
        yield
    except typer.TyperException as error:
        error.message = printable(error.message)
        raise


app = typer.Typer(
    help="Run AI agents on a law firm's matters.",
    cls=_RootGroup,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(redline.redline)
app.command()(serve.serve)
app.command()(web.web)
app.command()(token.token)
app.command()(run.run)
app.command()(review.review)
app.command()(audit.audit)
app.command()(usage.usage)
app.command()(usage.cap)
app.command()(mcp.mcp)
app.command("eval")(eval.evaluate)
app.command()(backup.backup)
app.command()(backup.restore)
app.add_typer(adapter.app, name="adapter")
app.add_typer(agent.app, name="agent")
app.add_typer(doc.app, name="doc")
app.add_typer(matter.app, name="matter")
app.add_typer(prompts.app, name="prompts")
app.add_typer(vfs.app, name="vfs")


@filtered_output()
def main() -> None:
    tune_garbage_collector()
    # gRPC would write its own log lines to standard error, where the user expects one sentence.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    try:
        app(prog_name="chambers")
    except (Invalid, TooLarge) as error:
        _fail(error.message, _EXIT_USAGE)
    except ChambersError as error:
        _fail(error.message, _EXIT_FAILURE)
    except OSError as error:
        subject = error.filename or "a file"
        _fail(f"Cannot use {subject} ({error.strerror or error}); check it and try again.", _EXIT_USAGE)
    except Exception as error:
        if os.environ.get("CHAMBERS_TRACEBACK"):
            raise
        name = type(error).__name__
        _fail(
            f"Chambers had an internal error ({name}); set CHAMBERS_TRACEBACK=1 to see where.", _EXIT_FAILURE
        )


def _fail(message: str, code: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(code)
