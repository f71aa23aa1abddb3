"""Whose turn it is. Within a priority, the group that has had the least of this worker's time goes
next. Within a group, jobs go in order, except that those whose `group_tier` is `first` go first.

This is start-time fair queueing. Each group has a clock, which runs while its jobs do. The worker's
own clock is that of the group that it chose last. A group that is ahead of it is a *debtor*, and
waits for those that are not. A group that had no work is never behind, so it cannot save time up.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from .claim import Claim
from .database import Row

# A deferred job that falls due sends no notice, so a busy worker looks this often, in seconds.
LINE_UP_INTERVAL = 1
# An application may use any number of priorities, so only the latest are remembered.
MAX_PRIORITIES = 32
# A claim steps over each debtor, so past this many the smallest debts are forgiven.
MAX_DEBTORS = 16
UNKNOWN_GROUP = "?"

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(eq=False)
class _Turn:
    group: str
    start: float
    expected_seconds: float


class Turns:
    """One worker's account of its time. Each worker keeps its own, which is fair overall."""

    def __init__(self, group_of_data: str = "NULL", now: Callable[[], float] = time.monotonic):
        """`group_of_data` is SQL that finds a group from `data`, for a job sent without one."""
        self.group = f"coalesce(nullif(group_id, ''), {group_of_data}, '{UNKNOWN_GROUP}')"
        self._now = now
        self._clock = 0.0
        self._clocks: dict[str, float] = {}
        self._running: list[_Turn] = []
        self._last_seconds: dict[str, float] = {}
        self._last_groups: dict[str, dict[int, str]] = {}
        self._line_up_at: dict[str, float] = {}

    def debts(self) -> dict[str, float]:
        """Return the seconds by which each debtor is ahead, the smallest first."""
        clocks = self._clocks_now()
        by_debt = sorted(clocks, key=clocks.__getitem__)
        return {group: debt for group in by_debt if (debt := clocks[group] - self._clock) > 0}

    def order(self, queue: str) -> Row:
        """Return the parameters of the queries that read a queue's jobs in turns."""
        debtors = list(self.debts())
        return {
            "debtors": json.dumps(debtors),
            "debtors_by_name": json.dumps(sorted(debtors)),
            "last_groups": json.dumps(self._last_groups.get(queue, {})),
        }

    def note_claim(self, claim: Claim) -> None:
        """Nobody with less debt had work, so the worker's clock catches up with this group's."""
        self._clock = max(self._clock, self._clocks_now().get(claim.group or UNKNOWN_GROUP, 0))

    @contextmanager
    def taken(self, claim: Claim) -> Iterator[None]:
        """Count this time against the job's group."""
        group = claim.group or UNKNOWN_GROUP
        last_groups = self._last_groups.setdefault(claim.queue, {})
        _remember(last_groups, claim.priority, group, MAX_PRIORITIES)
        self._clocks.setdefault(group, self._clock)
        turn = _Turn(group, self._now(), self._last_seconds.get(group, 0))
        self._running.append(turn)
        try:
            yield
        finally:
            self._end(turn)

    def expect_newcomers(self, queue: str) -> None:
        """Have jobs lined up before the next claim."""
        self._line_up_at[queue] = 0

    def should_line_up(self, queue: str) -> bool:
        """Whether to line jobs up now. The caller is then trusted to do so."""
        if self._now() < self._line_up_at.get(queue, 0):
            return False
        self._line_up_at[queue] = self._now() + LINE_UP_INTERVAL
        return True

    def _clocks_now(self) -> dict[str, float]:
        """A running job counts for at least as long as its group's last one took. Otherwise a group
        with slow jobs would look free of debt just when the next job is claimed ahead.
        """
        clocks, now = dict(self._clocks), self._now()
        for turn in self._running:
            clocks[turn.group] += max(now - turn.start, turn.expected_seconds)
        return clocks

    def _end(self, turn: _Turn) -> None:
        self._running.remove(turn)
        seconds = self._now() - turn.start
        self._clocks[turn.group] += seconds
        _remember(self._last_seconds, turn.group, seconds, 2 * MAX_DEBTORS)
        for excess in sorted(self._clocks.values())[-MAX_DEBTORS - 1 : -MAX_DEBTORS]:
            self._clock = max(self._clock, excess)
        running = {each.group for each in self._running}
        self._clocks = {
            group: clock
            for group, clock in self._clocks.items()
            if clock > self._clock or group in running
        }


def _remember(latest: dict[Key, Value], key: Key, value: Value, most: int) -> None:
    latest.pop(key, None)
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]
