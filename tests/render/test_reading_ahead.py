"""`Renderer.open(reads_ahead=True)`."""

import pytest

from fixtures.documents import report_pdf
from tests.support.paged import outcome
from tests.support.processes import eventually
from thumbnailer.render.engines.chromium.tab import Tab
from thumbnailer.render.errors import out_of_memory
from thumbnailer.render.messages import ErrorReport

PDF = report_pdf(6)


@pytest.fixture
def drawn(monkeypatch):
    """The numbers of the pages that tabs are told to draw."""
    numbers, draw = [], Tab.draw

    async def noted(tab, task, file):
        numbers.extend(filter(None, [task.hints.get("page")]))
        return await draw(tab, task, file)

    monkeypatch.setattr(Tab, "draw", noted)
    return numbers


async def test_run_is_drawn_ahead_and_each_page_once(renderer, drawn):
    async with renderer.open(PDF, reads_ahead=True) as document:
        await document.page(1)
        assert drawn == [1]
        await document.page(2)
        await eventually(lambda: drawn == [1, 2, 3])
        for number in 3, 4, 5, 6:
            await document.page(number)
    assert drawn == [1, 2, 3, 4, 5, 6]


async def test_pages_are_the_same_when_the_reader_jumps_or_changes_size(renderer):
    asked = [(1, 256), (2, 256), (5, 256), (3, 256), (4, 256), (5, 512), (1, 512), (2, 512)]
    results = []
    for reads_ahead in True, False:
        async with renderer.open(PDF, reads_ahead=reads_ahead) as document:
            results.append([(await document.page(*each)).data for each in asked])
    assert results[0] == results[1] and len(set(results[0])) == len(asked)


@pytest.mark.parametrize("is_raised", [True, False])
@pytest.mark.parametrize(("wanted", "code"), [(3, "too_large"), (5, "crashed")])
async def test_only_the_page_that_broke_the_tab_is_blamed(
    renderer, monkeypatch, is_raised, wanted, code
):
    draw, error = Tab.draw, out_of_memory(2**30)

    async def failing_on_page_three(tab, task, file):
        if task.hints.get("page") != 3:
            return await draw(tab, task, file)
        if is_raised:
            raise error
        return ErrorReport.of(error).model_copy(update={"is_fatal": True})

    monkeypatch.setattr(Tab, "draw", failing_on_page_three)
    async with renderer.open(PDF, reads_ahead=True) as document:
        for number in 1, 2:
            await document.page(number)
        failure = await outcome(document.page(wanted))
        assert (failure.code, failure.fault == "file") == (code, wanted == 3)
        assert not document.is_open
