"""Lets requests that arrive together, such as those for a grid of thumbnails, share one query."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")

MAX_BATCH = 16


class Batcher(Generic[Question, Answer]):
    """Batches the calls made in one turn of the event loop, and adds no delay.

    A call never joins a query that has already begun, so every answer is fresh.
    """

    def __init__(self, run: Callable[[list[Question]], Awaitable[Mapping[int, Answer]]]) -> None:
        """`run` takes the questions, and returns the answers by their question's index."""
        self._run = run
        self._next: tuple[list[Question], asyncio.Task[Mapping[int, Answer]]] | None = None

    async def ask(self, question: Question) -> Answer | None:
        if not self._next or len(self._next[0]) == MAX_BATCH:
            new: list[Question] = []
            self._next = new, asyncio.create_task(self._close_and_run(new))
        questions, answers = self._next
        index = len(questions)
        questions.append(question)
        return (await asyncio.shield(answers)).get(index)

    async def _close_and_run(self, questions: list[Question]) -> Mapping[int, Answer]:
        if self._next and self._next[0] is questions:
            self._next = None
        return await self._run(questions)
