import pytest

from thumbnailer.library.vanished import Tally, is_mostly_gone


@pytest.mark.parametrize(
    ("gone", "remaining", "expected"),
    [(0, 0, False), (1, 0, True), (10, 1, False), (11, 10, True), (11, 11, False), (200, 0, True)],
)
def test_mostly_gone(gone, remaining, expected):
    assert is_mostly_gone(gone, remaining) is expected


def test_lost_folders_are_the_outermost_that_kept_no_file():
    tally = Tally()
    counts = {"mount/a": 6, "mount/b": 11, "few": 10, "in use": 30, "in use/old": 11, "in": 11}
    for folder, count in counts.items():
        for number in range(count):
            tally.add_gone(f"{folder}/{number}")
    tally.add_remaining("in use/deep/down/file")
    assert tally.lost_folders() == {"in": 11, "in use/old": 11, "mount": 17}
