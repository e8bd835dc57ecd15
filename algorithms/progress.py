"""How a long job reports, is cancelled, and shares its work among threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from .errors import FaultGridError

Job = TypeVar("Job")
Result = TypeVar("Result")


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Progress:
    """A stretch of the progress bar, with the log. `Progress()` is silent and never cancels."""

    info: Callable[[str], None] = _ignore
    warn: Callable[[str], None] = _ignore
    show: Callable[[float], None] = _ignore
    is_cancelled: Callable[[], bool] = bool
    threads: int = 1
    start: float = 0.0
    end: float = 1.0

    def part(self, start: float, end: float) -> Progress:
        """Return the stretch between two fractions of this one."""
        span = self.end - self.start
        return replace(self, start=self.start + start * span, end=self.start + end * span)

    def without_repeats(self) -> Progress:
        """Return this stretch with a log that says each thing once."""
        return replace(self, info=cache(self.info), warn=cache(self.warn))

    def check(self) -> None:
        """Stop here if the user has cancelled."""
        if self.is_cancelled():
            raise FaultGridError("Cancelled. Nothing was written.")

    def reach(self, fraction: float) -> None:
        """Move the bar to a fraction of this stretch, and stop if the user has cancelled."""
        self.check()
        self.show(self.start + fraction * (self.end - self.start))

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Do the jobs on threads and yield their results in order, holding only a few at a time."""
        look_ahead = 2 * self.threads
        with ThreadPoolExecutor(self.threads) as executor:
            running: deque[Future[Result]] = deque(executor.submit(work, job) for job in jobs[:look_ahead])
            try:
                for done in range(len(jobs)):
                    result = running.popleft().result()
                    self.reach((done + 1) / len(jobs))
                    running.extend(
                        executor.submit(work, job) for job in jobs[done + look_ahead : done + look_ahead + 1]
                    )
                    yield result
            finally:
                executor.shutdown(cancel_futures=True)
