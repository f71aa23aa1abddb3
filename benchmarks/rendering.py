"""A worker and the renderer, beside their peers."""

import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from fixtures.pictures import landscape, saved

from .files import OFFICE, OLD_OFFICE, PHOTOS, VIDEOS, drawable
from .measuring import all_at_once, one_at_a_time
from .options import options
from .rivals import contender, worker

COLD_FILES, COLD_IDLE_TIMEOUT = 11, 2
OLD = "DOC, PPT, XLS and ODT"


async def backlog(cluster):
    """A queue of documents, beside preview-generator and pdftoppm."""
    groups = [(kind.upper(), [kind], "preview_generator") for kind in OFFICE]
    groups += [(OLD, OLD_OFFICE, "preview_generator"), ("PDF", ["pdf"], "pdftoppm")]
    for label, kinds, peer in groups:
        if paths := drawable(*kinds):
            async with _contest(cluster, kinds, peer) as (us, them, *baseline):
                ours, *others = await all_at_once([us, *baseline], paths)
                theirs = await one_at_a_time([them], paths)
            async with worker(cluster, concurrency=2) as two:
                [doubled] = await all_at_once([two], paths)
            for row in _rows(f"Backlog of {len(paths)} {label}", "mean", ours, *theirs, *others):
                yield row
            for row in _rows("The same with `CONCURRENCY=2`", "mean", doubled, *theirs):
                yield row


async def idle(cluster):
    """One document on an idle worker that has lately drawn its like."""
    for label, kinds, peer in [
        ("DOCX, PPTX or XLSX", OFFICE, "libreoffice"),
        ("DOC, PPT, XLS or ODT", OLD_OFFICE, "preview_generator"),
        ("PDF", ["pdf"], "pdftoppm"),
        ("video", VIDEOS, "ffmpeg"),
    ]:
        if paths := drawable(*kinds):
            paths *= 1 + 12 // len(paths)
            async with _contest(cluster, kinds, peer) as contenders:
                costs = await one_at_a_time(contenders, paths, is_idle=True)
            for row in _rows(
                f"One {label}, idle worker, {len(set(paths))} files", "median", *costs
            ):
                yield row


async def cold(cluster):
    """The first document after the idle close, as in a quiet library."""
    for label, kinds, peer in [
        ("DOCX", ["docx"], "preview_generator"),
        ("PPTX or XLSX", ["pptx", "xlsx"], "preview_generator"),
        ("DOC, PPT, XLS or ODT", OLD_OFFICE, "preview_generator"),
        ("PDF", ["pdf"], "pdftoppm"),
        ("photo", PHOTOS, "vips"),
    ]:
        if paths := drawable(*kinds)[:COLD_FILES]:
            settings = {"browser_idle_timeout": COLD_IDLE_TIMEOUT}
            async with _contest(cluster, kinds, peer, **settings) as contenders:
                costs = await one_at_a_time(contenders, paths, is_cold=True)
            for row in _rows(f"One {label}, cold worker, {len(paths)} files", "median", *costs):
                yield row


async def photos(_):
    """The Python API, beside bare pyvips with the same encoder settings."""
    with tempfile.TemporaryDirectory() as folder:
        photo = landscape(4000, 3000, grain=6)
        (jpeg := Path(folder, "a.jpg")).write_bytes(saved(photo, "JPEG", quality=90))
        (png := Path(folder, "a.png")).write_bytes(saved(photo, "PNG"))
        async with contender("renderer") as us, contender("vips") as peer:
            for label, paths in [
                ("12-megapixel JPEG", [jpeg] * 40),
                ("12-megapixel PNG", [png] * 15),
                (f"{len(drawable(*PHOTOS))} small JPEG and PNG files", drawable(*PHOTOS) * 10),
            ]:
                if paths:
                    costs = await one_at_a_time([us, peer], paths)
                    for row in _rows(f"{label}, Python API", "mean", *costs):
                        yield row


async def previews(cluster):
    """A backlog with previews of 512 and 1024 px, beside one without."""
    async with (
        worker(cluster, name="without") as plain,
        worker(cluster, preview_sizes="512,1024") as sharp,
    ):
        for label, kinds in ("DOCX, PPTX and XLSX", OFFICE), ("PDF", ["pdf"]), ("photos", PHOTOS):
            if paths := drawable(*kinds):
                costs = await all_at_once([sharp, plain], paths)
                work = f"Backlog of {len(paths)} {label}, previews of 512 and 1024"
                for row in _rows(work, "mean", *costs):
                    yield row


@asynccontextmanager
async def _contest(cluster, kinds, peer, **settings):
    """Our worker, the peer, and any baseline that draws these files."""
    start = partial(worker, cluster, **settings)
    async with AsyncExitStack() as stack:
        contenders = [await stack.enter_async_context(side) for side in (start(), contender(peer))]
        if options.baseline:
            baseline = await stack.enter_async_context(start(options.baseline, "baseline"))
            if await baseline.draws(drawable(*kinds)[0]):
                contenders.append(baseline)
        yield contenders


def _rows(work, statistic, ours, *others):
    for theirs in others:
        our_time, their_time = getattr(ours, statistic), getattr(theirs, statistic)
        ratio = our_time / their_time
        result = f"{1 / ratio:.1f}× as fast" if ratio < 0.95 else f"{ratio:.2f}× the time"
        beside = f"{theirs.name} {theirs.told(their_time)}"
        yield f"{work}, {statistic}", ours.told(our_time), beside, result
