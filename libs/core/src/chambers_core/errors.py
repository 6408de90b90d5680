"""Every failure that Chambers expects. A message names the cause and the next step, never client text."""


class ChambersError(Exception):
    """A failure whose message is fit to show to whoever made the call."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class Invalid(ChambersError):
    """The request or its input is malformed, so sending it again cannot help."""


class NotFound(ChambersError):
    """The caller may look there, and nothing is there."""


class Denied(ChambersError):
    """The caller is known, and may not do this."""


class DeniedForNow(Denied):
    """Whether the caller may do this cannot be checked. Unlike a plain denial, it is worth trying again."""


class Unauthenticated(ChambersError):
    """The call has no credential, or one that is forged, expired or of the wrong kind."""


class Conflict(ChambersError):
    """The request disagrees with what is stored, such as a version that has moved on."""


class TooLarge(ChambersError):
    """The input is past a stated limit."""


class Unavailable(ChambersError):
    """Something that the call needs is down or busy, so it may succeed later."""


class Internal(ChambersError):
    """A service met a fault of its own. The message holds only an id to look up in its log."""
