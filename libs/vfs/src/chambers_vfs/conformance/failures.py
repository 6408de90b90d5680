"""The ways in which a check ends early."""

from collections.abc import Awaitable

from grpc import StatusCode


class Failed(Exception):
    """The adapter did something wrong. The text says what."""


class Refusal(Failed):
    """A call ended with an error, which fails the check unless the check expected it."""

    def __init__(self, call: str, code: StatusCode, details: str) -> None:
        super().__init__(f"{call} failed with {code.name}: {details!r}.")
        self.code = code


class NotChecked(Exception):
    """The adapter gives the check nothing to work with. The text says why."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


async def refused(what: str, call: Awaitable[object], *codes: StatusCode) -> None:
    """Require that the call, which `what` describes, ends with one of the codes."""
    wanted = " or ".join(code.name for code in codes)
    try:
        await call
    except Refusal as refusal:
        require(refusal.code in codes, f"{what} gave {refusal.code.name}, and should give {wanted}.")
    else:
        raise Failed(f"{what} succeeded, and should give {wanted}.")
