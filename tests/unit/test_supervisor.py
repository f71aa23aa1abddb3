"""The life of an engine, with a fake one."""

import asyncio
import errno

import pytest

from tests.support.events import RecordedEvents
from tests.support.processes import eventually
from thumbnailer.render import ErrorCode, RenderError, SetupError
from thumbnailer.render.engines import supervisor as module
from thumbnailer.render.engines.supervisor import Supervisor


class FakeChild:
    def __init__(self, engine):
        self.engine = engine
        self.is_aborted = self.is_closed = False

    @property
    def is_alive(self):
        return self.engine.is_alive and not self.is_aborted

    async def start(self):
        await self.engine.factory.children_may_start.wait()
        if self.engine.factory.child_errors:
            raise self.engine.factory.child_errors.pop()

    def abort(self):
        self.is_aborted = True

    async def close(self):
        self.is_closed = True


class FakeEngine:
    def __init__(self, factory):
        self.factory = factory
        self.children = []
        self.is_alive = self.is_closed = self.has_grown = False

    async def start(self):
        await self.factory.engines_may_start.wait()
        if self.factory.engine_errors:
            raise self.factory.engine_errors.pop()
        self.is_alive = True

    def new_child(self):
        self.children.append(FakeChild(self))
        return self.children[-1]

    async def close(self):
        self.is_alive, self.is_closed = False, True


class Factory:
    def __init__(self):
        self.engines, self.engine_errors, self.child_errors, self.supervisors = [], [], [], []
        self.events = RecordedEvents()
        self.engines_may_start, self.children_may_start = asyncio.Event(), asyncio.Event()
        self.engines_may_start.set(), self.children_may_start.set()

    def new_engine(self):
        assert all(engine.is_closed for engine in self.engines), "two engines at once"
        self.engines.append(FakeEngine(self))
        return self.engines[-1]

    def supervisor(self, idle_timeout=900, **options):
        made = Supervisor("chromium", self.new_engine, idle_timeout, self.events, **options)
        self.supervisors.append(made)
        return made

    @property
    def starts(self):
        return self.events.starts["chromium"]


@pytest.fixture
async def fake(monkeypatch):
    monkeypatch.setattr(module, "QUIET_TIME", 0)
    yield (factory := Factory())
    for supervisor in factory.supervisors:
        await supervisor.close()
    assert all(engine.is_closed for engine in factory.engines)


async def borrow(supervisor):
    async with supervisor.child() as child:
        assert child.is_alive
        return child


async def test_one_engine_starts_on_first_need_and_no_child_serves_twice(fake):
    supervisor = fake.supervisor()
    assert fake.engines == []
    children = await asyncio.gather(*(borrow(supervisor) for _ in range(5)))
    assert len(set(children)) == 5 and fake.starts == ["needed"]
    assert all(child.is_aborted for child in children)
    await eventually(lambda: all(child.is_closed for child in children))


async def test_idle_engine_keeps_a_spare_for_the_next_document(fake):
    supervisor = fake.supervisor()
    await borrow(supervisor)
    await borrow(supervisor)
    await eventually(lambda: supervisor.has_spare)
    spare = fake.engines[0].children[-1]
    assert await borrow(supervisor) is spare


async def test_lone_document_leaves_no_spare_to_close_unused(fake):
    await borrow(fake.supervisor(idle_timeout=0.05))
    await eventually(lambda: fake.engines[0].is_closed)
    assert len(fake.engines[0].children) == 1


async def test_engine_that_stays_up_gives_back_its_spare_and_its_growth(fake):
    supervisor = fake.supervisor(idle_timeout=0.05, stays_up=True)
    await borrow(supervisor)
    [engine] = fake.engines
    await eventually(lambda: len(engine.children) == 2 and engine.children[1].is_closed)
    assert (await borrow(supervisor)).engine is engine
    engine.has_grown = True
    await eventually(lambda: fake.starts == ["needed", "recycled"])
    assert (await borrow(supervisor)).engine is fake.engines[1]


async def test_idle_engine_closes_and_starts_again(fake):
    supervisor = fake.supervisor(idle_timeout=0.01)
    await borrow(supervisor)
    await eventually(lambda: fake.engines[0].is_closed)
    await borrow(supervisor)
    assert fake.starts == ["needed", "needed"]


async def test_used_up_engine_is_replaced_only_after_its_last_document(fake):
    supervisor = fake.supervisor(max_documents=1)
    async with supervisor.child() as first:
        second = asyncio.create_task(borrow(supervisor))
        for _ in range(50):
            await asyncio.sleep(0)
        assert first.is_alive and not second.done()
    await second
    assert fake.starts == ["needed", "recycled"]


async def test_engine_that_dies_while_documents_wait_costs_none_of_them(fake):
    supervisor = fake.supervisor()
    fake.children_may_start.clear()
    waiting = [asyncio.create_task(borrow(supervisor)) for _ in range(2)]
    await eventually(lambda: fake.engines and len(fake.engines[0].children) >= 2)
    fake.engines[0].is_alive = False
    waiting.append(asyncio.create_task(borrow(supervisor)))
    await eventually(lambda: len(fake.starts) == 2)
    fake.children_may_start.set()
    assert {child.engine for child in await asyncio.gather(*waiting)} == {fake.engines[1]}
    assert fake.starts == ["needed", "crashed"]


async def test_child_that_fails_to_start_is_replaced_once(fake):
    supervisor, crash = fake.supervisor(), RenderError(ErrorCode.CRASHED, "Crashed.")
    fake.child_errors = [crash, crash]
    with pytest.raises(RenderError):
        await borrow(supervisor)
    fake.child_errors = [crash]
    await borrow(supervisor)
    assert fake.events.failures == [("chromium", "crashed")] * 3


@pytest.mark.parametrize("errors", ["engine_errors", "child_errors"])
async def test_lack_of_descriptors_is_the_machines_fault_and_passes(fake, errors):
    supervisor = fake.supervisor()
    getattr(fake, errors).append(OSError(errno.EMFILE, "Too many open files"))
    with pytest.raises(SetupError, match="Too many open files"):
        await borrow(supervisor)
    assert fake.events.failures == [("chromium", "unavailable")]
    await borrow(supervisor)


@pytest.mark.parametrize("gate", ["engines_may_start", "children_may_start"])
class TestWhileStarting:
    async def start_waiting(self, fake, gate):
        getattr(fake, gate).clear()
        waiting = asyncio.create_task(borrow(supervisor := fake.supervisor()))
        await eventually(lambda: fake.engines and ("engines" in gate or fake.engines[0].children))
        return supervisor, waiting

    async def test_cancelling_one_document_harms_no_other(self, fake, gate):
        supervisor, waiting = await self.start_waiting(fake, gate)
        other = asyncio.create_task(borrow(supervisor))
        waiting.cancel()
        getattr(fake, gate).set()
        await other
        assert waiting.cancelled() and fake.starts == ["needed"]

    async def test_closing_is_for_good(self, fake, gate):
        supervisor, waiting = await self.start_waiting(fake, gate)
        closing = asyncio.create_task(supervisor.close())
        await asyncio.sleep(0)
        fake.engines_may_start.set()
        await closing
        for attempt in waiting, borrow(supervisor), supervisor.make_ready():
            with pytest.raises(SetupError, match="closed"):
                await attempt
        assert [engine.is_closed for engine in fake.engines] == [True]
