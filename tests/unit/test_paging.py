from hypothesis import given
from hypothesis import strategies as st

from thumbnailer.render.toolkit.paging import cut, down_then_across, extent

ROOM = 1000
lengths = st.one_of(st.integers(1, 40), st.integers(1, 3 * ROOM))
spans = st.lists(st.tuples(st.integers(0, 9000), lengths), min_size=1, max_size=60).map(
    lambda pairs: [(start, start + length) for start, length in pairs]
)


@given(spans)
def test_every_span_shows_and_is_whole_if_it_can_be(spans):
    pages = list(cut(spans, ROOM))
    assert pages == sorted(pages) and all(0 < stop - start <= ROOM for start, stop in pages)
    for first, last in spans:
        if last - first <= ROOM:
            assert any(start <= first and last <= stop for start, stop in pages)
        else:
            assert all(any(a <= at < b for a, b in pages) for at in range(first, last, 7))
    for start, stop in pages:
        assert any(first < stop and start < last for first, last in spans)


@given(spans)
def test_extent_is_room_for_one_page(spans):
    assert len(list(cut(spans, extent(spans)))) == 1


def test_lines_that_follow_one_another_are_not_repeated():
    lines = [(30 * number, 30 * number + 30) for number in range(100)]
    assert list(cut(lines, ROOM))[:2] == [(0, 990), (990, 1980)]


def test_bands_share_the_limit():
    def lines(count):
        return [(ROOM * number, ROOM * number + ROOM) for number in range(count)]

    bands = [((0, 1), lines(50)), ((1, 2), lines(1)), ((2, 3), lines(50))]
    pages, is_cut = down_then_across(bands, ROOM, most=9)
    assert is_cut and [across[0] for across, _ in pages] == [0] * 4 + [1] + [2] * 4
    assert not down_then_across(bands, ROOM, most=101)[1]
