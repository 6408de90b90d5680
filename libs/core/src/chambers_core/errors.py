"""Every failure that Chambers expects. A message names the cause and the next step, never client text."""

import logging
import os
import traceback

log = logging.getLogger(__name__)


class ChambersError(Exception):
    """A failure whose message is safe to show to the caller."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class Invalid(ChambersError):
    """The request or its input is malformed, so sending it again cannot help."""


class NotFound(ChambersError):
    """The caller has access, but the target does not exist."""


class Denied(ChambersError):
    """The caller is known, and may not do this."""


class DeniedForNow(Denied):
    """Access cannot be checked at the moment. Unlike a plain denial, a retry may succeed."""


class Unauthenticated(ChambersError):
    """The call has no credential, or one that is forged, expired or of the wrong kind."""


class Conflict(ChambersError):
    """The request conflicts with what is stored, such as a newer version."""


class TooLarge(ChambersError):
    """The input is past a stated limit."""


class Unavailable(ChambersError):
    """Something that the call needs is down or busy, so it may succeed later."""


class Internal(ChambersError):
    """An unexpected error in a service. The message has only an id to look up in its log."""


def as_chambers_error(error: Exception) -> ChambersError:
    """Return an expected error as it is. Log any other, and return an `Internal` that reveals nothing."""
    if isinstance(error, ChambersError):
        return error
    error_id, stack = os.urandom(6).hex(), "".join(traceback.format_tb(error.__traceback__))
    # An exception's text may quote a client's document, so only its type and stack are logged.
    log.error("Internal error %s: %s\n%s", error_id, type(error).__name__, stack)
    return Internal(f"The service had an internal error; ask its operator to look up {error_id} in the log.")
