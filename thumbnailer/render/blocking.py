"""The Python API for code with no event loop."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from .document import Document
from .errors import renderer_closed
from .loop_thread import LoopThread, keep_forever
from .options import PAGE_SIZE, RenderOptions
from .renderer import Renderer
from .source import Source
from .thumbnail import OutlineEntry, PageFormat, PageText, Thumbnail


class BlockingRenderer:
    """A `Renderer` that threads may share. It starts when it is first used, and again after a fork.

    It closes at the end of a `with` block, or else when it is dropped or the program exits.
    Results and errors can be pickled. After a fork, an open document stays with the parent.
    """

    def __init__(self, options: RenderOptions | None = None) -> None:
        self.options = options or RenderOptions()
        self._is_closed = False
        self._lock = threading.Lock()
        self._started: tuple[LoopThread, Renderer, weakref.finalize[..., Any]] | None = None
        _all.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def render(
        self,
        source: Source,
        name: str = "",
        *,
        size: int | None = None,
        page: int | None = None,
        format: PageFormat = "webp",
        with_previews: bool = True,
        trace: Callable[[str], None] | None = None,
    ) -> Thumbnail:
        """As `Renderer.render`."""
        thread, renderer = self._running()
        return thread.call(
            renderer.render(
                source,
                name,
                size=size,
                page=page,
                format=format,
                with_previews=with_previews,
                trace=trace,
            )
        )

    @contextmanager
    def open(
        self,
        source: Source,
        name: str = "",
        *,
        reads_ahead: bool = False,
        has_changed_engine: bool = False,
        trace: Callable[[str], None] | None = None,
    ) -> Iterator["BlockingDocument"]:
        """As `Renderer.open`."""
        thread, renderer = self._running()
        opening = renderer.open(
            source,
            name,
            reads_ahead=reads_ahead,
            has_changed_engine=has_changed_engine,
            trace=trace,
        )
        document = thread.call(opening.__aenter__())
        try:
            # The loop's task has done this too, but our later calls take their context from here.
            renderer.slots.begin_block(document)
            yield BlockingDocument(thread, document)
        finally:
            if thread.is_inherited:
                keep_forever(opening)
            else:
                thread.call(opening.__aexit__(None, None, None))

    def close(self) -> None:
        """End every engine for good. A render that is under way, or comes later, fails."""
        with self._lock:
            self._is_closed = True
        if self._started:
            self._started[2]()

    def _running(self) -> tuple[LoopThread, Renderer]:
        with self._lock:
            if self._is_closed:
                raise renderer_closed()
            if not self._started:
                thread, renderer = LoopThread(), Renderer(self.options)
                self._started = thread, renderer, weakref.finalize(self, _stop, thread, renderer)
            return self._started[:2]

    def _leave_engines_to_parent(self) -> None:
        self._lock = threading.Lock()
        if self._started:
            self._started[2].detach()
            keep_forever(self._started)
            self._started = None


class BlockingDocument:
    """As `Document`."""

    def __init__(self, thread: LoopThread, document: Document) -> None:
        self._thread = thread
        self._document = document

    @property
    def is_open(self) -> bool:
        return self._document.is_open

    @property
    def has_changed_engine(self) -> bool:
        return self._document.has_changed_engine

    def page(self, number: int, size: int = PAGE_SIZE, format: PageFormat = "webp") -> Thumbnail:
        return self._thread.call(self._document.page(number, size, format))

    def text(self, number: int) -> PageText:
        return self._thread.call(self._document.text(number))

    def count(self) -> int:
        return self._thread.call(self._document.count())

    def outline(self) -> list[OutlineEntry]:
        return self._thread.call(self._document.outline())

    def is_incomplete(self) -> bool:
        return self._thread.call(self._document.is_incomplete())


def _stop(thread: LoopThread, renderer: Renderer) -> None:
    thread.stop_after(renderer.close())


def _after_fork() -> None:
    for each in _all:
        each._leave_engines_to_parent()


_all = weakref.WeakSet[BlockingRenderer]()
os.register_at_fork(after_in_child=_after_fork)
