"""Of an option that takes one value and is given two, Typer would keep the last and say nothing."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperGroup, TyperOption

from chambers_core.errors import Invalid


class RefusingRepeats(TyperGroup):
    """For the top of the command, from where it guards every command below."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        command: Any = self
        rest = list(args)
        while isinstance(command, TyperGroup) and rest and rest[0] in command.commands:
            command = command.commands[rest.pop(0)]
        # Any other mistake is left to the real parse, which reports it with the command's usage.
        _, _, given = command.make_parser(typer.Context(command, resilient_parsing=True)).parse_args(rest)
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                raise Invalid(f"{option.opts[0]} takes one value, and was given {count}; give it once.")
        return super().parse_args(ctx, args)
