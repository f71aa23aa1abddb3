import tempfile
from pathlib import Path

from fixtures import documents
from fixtures.pictures import landscape, saved

from .files import DRIVE, drawable
from .measuring import Cost, one_at_a_time
from .rivals import contender, worker

OFFICE = ("docx", "pptx", "xlsx")
SIZES = {
    "xlsx": (documents.budget_xlsx, 20_000, "rows"),
    "docx": (documents.handbook_docx, 50, "pages"),
    "pptx": (documents.deck_pptx, 20, "slides"),
    "pdf": (documents.report_pdf, 200, "pages"),
}


async def backlog(cluster):
    """A queue of Office files, beside preview-generator."""
    groups = {kind.upper(): drawable(kind) for kind in OFFICE}
    groups["DOC, PPT, XLS and ODT"] = drawable("doc", "ppt", "xls", "odt", corpus=DRIVE)
    async with worker(cluster) as us, contender("preview_generator") as peer:
        for kind, paths in groups.items():
            [theirs] = await one_at_a_time([peer], paths, when_quiet=False)
            with us.tree.peak() as samples:
                await us.render(*paths[:: max(1, len(paths) // 12)])
            await us.tree.quiet()
            cpu, seconds = us.tree.cpu(), await us.render(*paths)
            ours = Cost([seconds / len(paths)] * len(paths), us.tree.cpu() - cpu, max(samples))
            await us.tree.quiet()
            ratio = theirs.mean / ours.mean
            yield (
                f"Backlog of {len(paths)} {kind}, mean",
                *(ours.told(ours.mean), f"preview-generator {theirs.told(theirs.mean)}"),
                *(f"{ratio:.1f}× its rate", "at least 2×", ratio >= 2),
            )


async def latency(cluster):
    """One document on an idle worker, beside a resident LibreOffice and pdftoppm."""
    for label, kinds, name, title, most in [
        ("Office", OFFICE, "libreoffice", "resident LibreOffice", 1),
        ("PDF", ["pdf"], "pdftoppm", "pdftoppm", 2.5),
    ]:
        paths = drawable(*kinds)
        async with worker(cluster) as us, contender(name) as peer:
            ours, theirs = await one_at_a_time([us, peer], paths, when_quiet=True)
        yield _time_row(
            f"One {label} file on an idle worker, median of {len(paths)}",
            ours,
            title,
            theirs,
            "median",
            most,
        )


async def photos(_):
    """The renderer, beside bare pyvips with the same encoder settings."""
    with tempfile.TemporaryDirectory() as folder:
        photo = landscape(4000, 3000, grain=6)
        (jpeg := Path(folder, "a.jpg")).write_bytes(saved(photo, "JPEG", quality=90))
        (png := Path(folder, "a.png")).write_bytes(saved(photo, "PNG"))
        async with contender("renderer") as us, contender("vips") as peer:
            for label, paths in [
                ("12-megapixel JPEG", [jpeg] * 40),
                ("12-megapixel PNG", [png] * 15),
                ("Small JPEG and PNG files", drawable("jpg", "png") * 10),
            ]:
                ours, theirs = await one_at_a_time([us, peer], paths, when_quiet=False)
                yield _time_row(f"{label}, mean", ours, "bare pyvips", theirs, "mean", 1.15)


async def scaling(cluster):
    """Ten times the rows, pages or slides, on an idle worker."""
    with tempfile.TemporaryDirectory() as folder:
        for kind, (make, count, unit) in SIZES.items():
            costs = []
            for length in count, count * 10:
                (path := Path(folder, f"{length}.{kind}")).write_bytes(make(length))
                async with worker(cluster) as us:
                    costs += await one_at_a_time([us], [path] * 7, when_quiet=True)
            small, large = costs
            time, memory = large.median / small.median, large.megabytes / small.megabytes
            yield (
                f"{kind.upper()} of {count * 10:,} {unit}, median",
                *(large.told(large.median), f"{count:,} {unit}: {small.told(small.median)}"),
                *(f"{time:.2f}× the time, {memory:.2f}× the memory", "at most 2× and 1.5×"),
                time <= 2 and memory <= 1.5,
            )


def _time_row(work, ours, peer, theirs, statistic, most):
    our_time, their_time = getattr(ours, statistic), getattr(theirs, statistic)
    ratio = our_time / their_time
    beside = f"{peer} {theirs.told(their_time)}"
    return (
        work,
        ours.told(our_time),
        beside,
        f"{ratio:.2f}× its time",
        f"at most {most}×",
        ratio <= most,
    )
