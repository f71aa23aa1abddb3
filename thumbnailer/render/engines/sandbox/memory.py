"""Judges whether a child that failed had run out of memory, since few libraries say so."""

import resource
import sys

NEAR_THE_CAP = 0.85


def peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1024 if sys.platform == "linux" else 1)


def is_near_cap(peak: int, cap: int) -> bool:
    return peak > cap * NEAR_THE_CAP
