"""Whose turn it is. Within a priority, a queue's groups take turns; within a group, jobs go in
order, except that those whose `group_tier` is `first` go first.
"""

import json
import time

# A deferred job that falls due sends no notice, so a busy worker looks this often, in seconds.
LINE_UP_INTERVAL = 1
# An application may use any number of priorities, so only the latest are remembered.
MAX_PRIORITIES = 32
UNKNOWN_GROUP = "?"


class Turns:
    """One worker's place in the round. Each worker goes round by itself, which is fair overall."""

    def __init__(self, group_of_data: str = "NULL") -> None:
        """`group_of_data` is SQL that finds a group from `data`, for a job sent without one."""
        self.group = f"coalesce(nullif(group_id, ''), {group_of_data}, '{UNKNOWN_GROUP}')"
        self._last_groups: dict[int, str] = {}
        self._line_up_at = 0.0

    @property
    def last_groups(self) -> str:
        """The group that had the last turn at each priority, as JSON."""
        return json.dumps(self._last_groups)

    def note_turn(self, priority: int, group: str) -> None:
        self._last_groups.pop(priority, None)
        self._last_groups[priority] = group
        if len(self._last_groups) > MAX_PRIORITIES:
            del self._last_groups[next(iter(self._last_groups))]

    def expect_newcomers(self) -> None:
        """Have jobs lined up before the next claim."""
        self._line_up_at = 0

    def should_line_up(self) -> bool:
        """Whether to line jobs up now. The caller is then trusted to do so."""
        if time.monotonic() < self._line_up_at:
            return False
        self._line_up_at = time.monotonic() + LINE_UP_INTERVAL
        return True
