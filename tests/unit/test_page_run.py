"""How far a run reads ahead."""

import pytest

from thumbnailer.library import pages
from thumbnailer.library.pages import Contents, PageKey, PageRequest
from thumbnailer.render import Thumbnail
from thumbnailer.worker.page_run import Run

PAGE = Thumbnail(b"image", 1, 1, "docx", None, "")


def request(number, format="webp"):
    return PageRequest(PageKey("a", number, 1024, format), "viewer", 2**30, "job", [])


@pytest.fixture
def cached(monkeypatch):
    """The keys in the cache, oldest first."""

    async def cached_numbers(_, like, numbers):
        return {key.number for key in keys if key.image_format == like.image_format}

    async def last_cached(*_):
        return keys[-1:]

    keys = []
    monkeypatch.setattr(pages, "cached_numbers", cached_numbers)
    monkeypatch.setattr(pages, "last_cached", last_cached)
    return keys


async def read_ahead(run, cached):
    start = len(cached)
    while asked := await run.next_request(None, [request(pages.COUNT)]):
        cached.append(asked.key)
        run.note_done(asked, PAGE, is_allowed=True)
    return [(key.number, key.image_format) for key in cached[start:]]


async def test_pictures_and_text_go_on_together_and_the_count_is_left_to_its_job(cached):
    run = Run(None, cost=0.3)
    for format in "text", "webp":
        run.note_done(request(1, format), PAGE, is_allowed=True)
    expected = [(number, format) for number in range(2, 6) for format in ("webp", "text")]
    assert await read_ahead(run, cached) == expected


@pytest.mark.parametrize(("cost", "numbers"), [(0.3, []), (3, range(6, 36)), (12, range(6, 51))])
async def test_costly_count_goes_on_from_where_the_reader_is(cached, cost, numbers):
    cached.append(request(5).key)
    run, contents = Run(None, cost), Contents(50, [], False)
    await run.learn_from(contents, None)
    run.note_done(request(pages.COUNT), contents, is_allowed=True)
    await run.find_readers(None, request(pages.COUNT))
    assert await read_ahead(run, cached) == [(number, "webp") for number in numbers]
