"""An archive's directory, rendered as a tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from .document import Document
from .input_file import InputFile
from .page_image import PageImage
from .paging import Paperless, Section
from .paper import FAINT_INK, INK, PORTRAIT, SANS, Paper, printable, span
from .typed_pages import CODE, typed_pages

CLUTTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")
MAX_DEPTH = 40
# An archive with no central directory is listed only this far, and its heading then says so.
MAX_MEMBERS, STOPPED = 20_000, "Listing stopped after"

HEADER_HEIGHT, LINE_HEIGHT, INDENT, MARGIN = 58, 29, 20, 22
MAX_LINES = 15


class ArchiveMember(NamedTuple):
    name: str
    size: int
    is_locked: bool


@dataclass
class TreeNode:
    is_folder: bool = False
    children: dict[str, "TreeNode"] = field(default_factory=dict)
    shown: int = 0
    """How many of the children get a line."""

    def in_order(self) -> list[tuple[str, "TreeNode"]]:
        """Return the children, folders first. Folders that hold only one folder are joined as
        `a/b/c`.
        """
        listed = []
        for name, entry in self.children.items():
            steps = [name]
            while len(entry.children) == 1 and next(iter(entry.children.values())).is_folder:
                [(name, entry)] = entry.children.items()
                steps.append(name)
            path = "/".join(steps if len(steps) < 4 else [steps[0], "…", steps[-1]])
            listed.append((path, entry))
        return sorted(listed, key=lambda item: (not item[1].is_folder, item[0].casefold()))


@dataclass
class Line:
    depth: int
    text: str
    entry: TreeNode | None


class Directory(NamedTuple):
    members: list[ArchiveMember]
    partial_heading: str = ""
    """If these are not all the members, it says why, in words before their count."""


def open_directory(file: InputFile, directory: Directory) -> Document:
    """The thumbnail is a tree of the upper levels, and the pages list every file."""
    return Paperless(file, partial(_draw_tree, directory), lambda _: [_listing(directory)])


def _listing(directory: Directory) -> Section:
    summary, _ = tree_lines(*directory)
    paths = sorted(
        ("/".join(steps) + "/" * _is_folder(member), member.size)
        for member in directory.members
        if (steps := _steps(member))
    )
    lines = (
        f"{'' if path.endswith('/') else _readable_size(size):>9}  {' '.join(path.split())}"
        for path, size in paths
    )
    section = typed_pages(f"{summary}\n\n" + "\n".join(lines), CODE)
    return section._replace(is_cut=bool(directory.partial_heading))


def _steps(member: ArchiveMember) -> list[str]:
    """The folders and name of a member, or nothing if it is only an operating system's clutter."""
    steps = [step for step in member.name.replace("\\", "/").split("/") if step not in ("", ".")]
    return [] if any(step in CLUTTER or step.startswith("._") for step in steps) else steps


def _is_folder(member: ArchiveMember) -> bool:
    return member.name.endswith(("/", "\\"))


def _draw_tree(directory: Directory, file: InputFile) -> PageImage:
    summary, lines = tree_lines(*directory)
    paper = Paper(PORTRAIT, file.render_size)
    paper.rectangle((0, 0, paper.width, HEADER_HEIGHT), "#f6e7c1")
    heading = paper.typeset(span(summary, "#5c4400", bold=True), SANS, 19)
    paper.write(heading, MARGIN, 15, paper.width, HEADER_HEIGHT)
    for index, line in enumerate(lines):
        x, y = MARGIN + line.depth * INDENT, HEADER_HEIGHT + 12 + index * LINE_HEIGHT
        if line.entry:
            _draw_icon(paper, x, y + 3, is_folder=line.entry.is_folder)
        name = paper.typeset(span(line.text[:60], INK if line.entry else FAINT_INK), SANS, 16)
        paper.write(name, x + 28, y, paper.width - MARGIN // 2, y + LINE_HEIGHT)
    if not lines:
        note = paper.typeset(span("This archive is empty", FAINT_INK), SANS, 22)
        paper.write(note, (paper.width - note.width) // 2, 250, paper.width, paper.height)
    return paper.finished()


def tree_lines(members: list[ArchiveMember], partial_heading: str = "") -> tuple[str, list[Line]]:
    root, files = TreeNode(is_folder=True), []
    for member in members:
        if not (steps := _steps(member)):
            continue
        entry = root
        for step in steps[:MAX_DEPTH]:
            entry.is_folder = True
            entry = entry.children.setdefault(step, TreeNode())
        if _is_folder(member):
            entry.is_folder = True
        else:
            files.append(member)
        entry.is_folder |= len(steps) > MAX_DEPTH
    facts = [f"{len(files):,} file{'s' * (len(files) != 1)}"]
    if partial_heading:
        facts = [f"{partial_heading} {facts[0]}"]
    elif files:
        facts.append(_readable_size(sum(member.size for member in files)))
    if any(member.is_locked for member in files):
        facts.append("locked")
    _share_lines(root)
    return " · ".join(facts), list(_lines(root, 0))


def _share_lines(root: TreeNode) -> None:
    """Give out the page's lines level by level, so that one deep folder cannot take them all."""
    left, level = MAX_LINES, [root]
    while level and left > 0:
        # Small folders go first, so that the lines that they do not need go to the others.
        folders = sorted(
            (entry for entry in level if entry.children), key=lambda entry: len(entry.children)
        )
        for index, folder in enumerate(folders):
            share = min(left, max(2, left // (len(folders) - index)))
            count = len(folder.children)
            folder.shown = count if count <= share else max(0, share - 1)
            left -= folder.shown + (0 < folder.shown < count)
        level = [child for folder in folders for _, child in folder.in_order()[: folder.shown]]


def _lines(folder: TreeNode, depth: int) -> Iterator[Line]:
    for name, entry in folder.in_order()[: folder.shown] if folder.shown else ():
        yield Line(depth, " ".join(printable(name).split()), entry)
        yield from _lines(entry, depth + 1)
    if 0 < folder.shown < len(folder.children):
        yield Line(depth, f"… {len(folder.children) - folder.shown:,} more", None)


def _draw_icon(paper: Paper, x: int, y: int, *, is_folder: bool) -> None:
    if is_folder:
        paper.rounded((x, y, x + 10, y + 7), 2, "#d99e1b")
        paper.rounded((x, y + 3, x + 21, y + 17), 2, "#f0b93a")
    else:
        dog_eared = [(0, 0), (0.64, 0), (1, 0.3), (1, 1), (0, 1)]
        paper.polygon((x + 3, y, x + 18, y + 18), dog_eared, "#8894a2")
        paper.polygon((x + 5, y + 2, x + 16, y + 16), dog_eared, "#eef2f6")


def _readable_size(size: float) -> str:
    for unit in "bytes", "kB", "MB", "GB", "TB":
        if size < 999.5 or unit == "TB":
            break
        size /= 1000
    return f"{size:.3g} {unit}"
