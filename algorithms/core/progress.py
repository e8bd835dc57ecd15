"""How a long job reports, is cancelled, and shares its work among threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from queue import Empty, SimpleQueue
from threading import Event
from typing import TypeVar

from .messages import FaultGridError

Job = TypeVar("Job")
Result = TypeVar("Result")
SECONDS_BETWEEN_CHECKS = 0.1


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

    def without_log(self) -> Progress:
        """Return this stretch for a step whose messages would mislead, such as a trial run."""
        return replace(self, info=_ignore, warn=_ignore)

    def unseen(self) -> Progress:
        """Return a progress for a side job, such as a draft: it can be cancelled, but has no bar and no log."""
        return replace(self.without_log(), show=_ignore)

    def check(self) -> None:
        """Stop here if the user has cancelled."""
        if self.is_cancelled():
            raise FaultGridError("Cancelled. Nothing was written.")

    def reach(self, fraction: float) -> None:
        """Move the bar to a fraction of this stretch, and stop if the user has cancelled."""
        self.check()
        self.show(self.start + fraction * (self.end - self.start))

    def run(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Return `work(*arguments, progress=...)`, but stop waiting as soon as the user cancels.

        One step on large arrays cannot be interrupted, so the work has a thread of its own, and is left to stop at its
        next check. It must therefore write no file. Its reports are passed on from this thread.
        """
        reports: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        is_abandoned, executor = Event(), ThreadPoolExecutor(1)

        def relayed(report: Callable[..., None]) -> Callable[[object], None]:
            return lambda value: reports.put(partial(report, value))

        info, warn, show = relayed(self.info), relayed(self.warn), relayed(self.show)
        future = executor.submit(
            work, *arguments, progress=replace(self, info=info, warn=warn, show=show, is_cancelled=is_abandoned.is_set)
        )
        future.add_done_callback(lambda _: reports.put(None))
        try:
            while True:
                self.check()
                with suppress(Empty):
                    if (report := reports.get(timeout=SECONDS_BETWEEN_CHECKS)) is None:
                        return future.result()
                    report()
        finally:
            is_abandoned.set()
            executor.shutdown(wait=False)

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
