"""Pages on demand, through the Python API."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from fixtures.documents import deck_pptx, handbook_docx, report_pdf
from thumbnailer.render import Renderer, RenderOptions

from . import files
from .measuring import Tree, since
from .rivals import contender

SIZE = 1024
RUN = 20
ROUNDS = 5
LONG_FILES = {
    "2,000-page PDF": ("long.pdf", lambda: report_pdf(2000)),
    "200-slide deck": ("long.pptx", lambda: deck_pptx(200)),
    "356-page DOCX": ("long.docx", lambda: handbook_docx(400)),
    "20-slide deck": ("short.pptx", lambda: deck_pptx(20)),
    "20-page DOCX": ("short.docx", lambda: handbook_docx(22)),
}
LATE_PAGES = {"2,000-page PDF": 1500, "200-slide deck": 180}


class Timer:
    """Each piece of work starts on an idle renderer, with no warm tabs."""

    def __init__(self, renderer):
        self._renderer = renderer
        self._tree = Tree(os.getpid())

    async def cover(self, path):
        start = await self._start(path)
        await self._renderer.render(path)
        return since(start)

    async def pages(self, path, *numbers):
        start = await self._start(path)
        async with self._renderer.open(path, reads_ahead=True) as document:
            for number in numbers:
                await document.page(number, SIZE)
            return since(start)

    async def count(self, path):
        async with self._renderer.open(path) as document:
            return await document.count()

    async def _start(self, path):
        self._renderer.expect(path.name)
        await self._tree.quiet()
        return time.perf_counter()


async def pages(_):
    """Pages at 1024 px: the first, a run of 20, a late one, and beside preview-generator."""
    with tempfile.TemporaryDirectory() as folder:
        made = {label: Path(folder, name) for label, (name, _) in LONG_FILES.items()}
        for label, (_, make) in LONG_FILES.items():
            made[label].write_bytes(make())
        groups = {label: [path] for label, path in made.items()}
        for extension in "pdf", "docx", "pptx", "xlsx", "doc":
            if paths := sorted(set(files.drawable(extension))):
                groups[extension.upper()] = paths
        async with Renderer(RenderOptions(preview_sizes=(512, SIZE))) as renderer:
            timer = Timer(renderer)
            counts = {path: await timer.count(path) for paths in groups.values() for path in paths}
            async for row in _beside_ourselves(timer, groups, counts):
                yield row
            async for row in _beside_the_peer(timer, groups, counts):
                yield row


async def _beside_ourselves(timer, groups, counts):
    def page(*numbers):
        return lambda path: timer.pages(path, *numbers)

    for label, paths in groups.items():
        for number in 1, 2:
            if enough := [path for path in paths if counts[path] >= number]:
                work = f"Page {number}, asked for first: {label}"
                yield await _row(work, enough, page(number), timer.cover, "cover with previews")
        if enough := [path for path in paths if counts[path] >= RUN]:
            run = page(*range(1, RUN + 1))
            yield await _row(f"{RUN} pages in a row: {label}", enough, run, page(1), "page 1")
        if late := LATE_PAGES.get(label):
            yield await _row(f"Page {late:,}: {label}", paths, page(late), page(1), "page 1")


async def _beside_the_peer(timer, groups, counts):
    async with contender("preview_generator") as peer:

        async def theirs(path):
            return await peer.render(f"{path}\t10\t{SIZE}")

        for label, paths in groups.items():
            fitting = [path for path in paths if 15 <= counts[path] <= 30]
            if fitting and fitting[0].suffix in (".docx", ".pptx"):
                await theirs(fitting[0])  # Its first conversion makes LibreOffice's profile.
                work = f"Page 10: {label}"
                yield await _row(
                    work, fitting, lambda path: timer.pages(path, 10), theirs, peer.name
                )


async def _row(work, paths, first, second, name_of_second):
    """The two take turns, so that noise falls on both alike. The result is the median ratio."""
    rounds = paths * -(-ROUNDS // len(paths))
    pairs = [(await first(path), await second(path)) for path in rounds]
    ours, other = (statistics.median(seconds) * 1000 for seconds in zip(*pairs, strict=True))
    ratios = [one / another for one, another in pairs]
    return (
        work + f", {len(paths)} files" * (len(paths) > 1),
        f"{ours:.0f} ms",
        f"{name_of_second} {other:.0f} ms",
        f"{statistics.median(ratios):.2f} times as long (at most {max(ratios):.2f})",
    )
