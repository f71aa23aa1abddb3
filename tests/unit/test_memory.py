"""A child that is stuck at its memory cap ends itself, and no other child does."""

import subprocess
import sys

import pytest

CHILD = """
import threading, time
from thumbnailer.render.engines.sandbox import memory

def work():
    end = time.process_time() + 3 * memory.STUCK_SECONDS
    while time.process_time() < end:
        pass

def stall(seconds=None):
    threading.Event().wait(seconds)

memory.STUCK_SECONDS = 0.25
with memory.exiting_if_stuck_near({cap}):
    {inside}
{after}
"""


@pytest.mark.parametrize(
    ("cap", "inside", "after", "exit_code"),
    [
        (1, "stall()", "", 1),
        (1, "work()", "", 0),
        (1, "pass", "stall(0.75)", 0),
        (2**40, "stall(0.75)", "", 0),
    ],
    ids=["stuck", "busy", "idle between tasks", "far below the cap"],
)
def test_only_a_stuck_child_at_its_cap_exits(cap, inside, after, exit_code):
    code = CHILD.format(cap=cap, inside=inside, after=after)
    child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (exit_code, "")
