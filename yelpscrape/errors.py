"""What can go wrong, each in one line that a user can act on."""

from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    COMPLETE = "complete"
    LIMITED = "limited"
    PARTIAL = "partial"
    REFUSED = "refused"
    INTERRUPTED = "interrupted"
    # Never stored: it is shown while the run's lock is held.
    RUNNING = "running"

    @property
    def is_good(self) -> bool:
        return self in (Outcome.COMPLETE, Outcome.LIMITED)


class StopReason(NamedTuple):
    """Why a run must send nothing more."""

    outcome: Outcome
    cause: str
    next_step: str = ""


class Problem(NamedTuple):
    """Why a run or a search is not whole. Without a next step of its own, that is to resume."""

    cause: str
    next_step: str | None = None


FREE_THE_DISK = "Free some disk space."


class Advised(Exception):
    """An error that may know a better next step than the usual one."""

    def __init__(self, cause: object, next_step: str | None = None) -> None:
        super().__init__(cause)
        self.next_step = next_step


class UserError(Advised):
    """Something that the user must put right: an argument, a file, a setting."""


class StoreError(UserError):
    """The store can't be reached or written."""


class Unreadable(Exception):
    """A response that does not hold what was asked for."""


class UnknownPlace(Advised):
    """Yelp does not know the place or category of one search, or took it for another."""


class Transient(UnknownPlace):
    """Yelp would not go on with a search that it had begun, so the request is retried."""
