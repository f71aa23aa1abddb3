"""Beside real releases of pg-boss."""

import pytest

from tests.support.api import Api
from tests.support.documents import slow_to_decode
from tests.support.pgboss import RELEASES, pg_boss
from tests.support.processes import eventually

RENDER, FAILED = "thumbnail-render", "thumbnail-failed"


def send(boss, installation, id, content=b"Some words"):
    installation.sql("SELECT thumbnailer.register(%s, 'owner', 'a.txt', %s)", id, content)
    return boss("send", RENDER, {"documentId": id}, {"singletonKey": id})


@pytest.mark.parametrize("release", RELEASES)
async def test_it_sends_and_reads_our_jobs_and_keeps_its_own(blank, release):
    with pg_boss(release, blank.url) as boss:
        boss("createQueue", "emails")
        boss("send", "emails", {"documentId": "good"})
        emails = blank.jobs("emails")
        worker = await blank.start("worker", retry_delay=600, retry_delay_max=600)

        good, bad = send(boss, blank, "good"), send(boss, blank, "bad", b"\x89PNG\r\n\x1a\n")
        assert (await blank.settled("good"))["state"] == "ready"
        assert (await blank.settled("bad"))["error_code"] == "corrupt"
        assert boss("getJobById", RENDER, good)["state"] == "completed"
        failed = boss("getJobById", RENDER, bad)
        assert (failed["state"], failed["output"]["code"]) == ("failed", "corrupt")
        [letter] = boss("findJobs", FAILED)
        assert (letter["data"], letter["sourceId"]) == ({"documentId": "bad"}, bad)

        crashed = send(boss, blank, "crashed", slow_to_decode())
        await worker.crash_render()
        await eventually(lambda: boss("getJobById", RENDER, crashed)["state"] == "retry")
        assert boss("getJobById", RENDER, crashed)["output"]["code"] == "crashed"

        assert blank.jobs("emails") == emails
        assert [job["data"] for job in boss("fetch", "emails")] == [{"documentId": "good"}]


@pytest.mark.parametrize("release", RELEASES)
async def test_its_supervisor_ends_a_job_of_ours(blank, release):
    with pg_boss(release, blank.url) as boss:
        await blank.start("worker", monitor_interval=600, job_deadline=1, timeout=1, retry_limit=0)
        blank.submit("a", slow_to_decode())
        await eventually(lambda: boss("supervise", RENDER) or blank.jobs(FAILED))
        assert (await blank.settled("a"))["error_code"] == "timeout"


async def test_it_accepts_the_schema_that_we_install_and_we_outlive_its_upgrade(library, client):
    with pg_boss("pg-boss", library.url, migrate=False) as boss:
        assert boss("getQueue", RENDER)["policy"] == "singleton"
        assert boss("detectSchemaDrift")["ok"]
    worker = await library.start("worker")
    with pg_boss("pg-boss-newest", library.url) as boss:
        library.submit("before")
        await library.reaches("before", "ready")
        boss("pauseQueue", RENDER)
        library.submit("paused")
        cleanup = library.value(
            "INSERT INTO pgboss.job (name) VALUES ('thumbnail-cleanup') RETURNING id"
        )
        await eventually(
            lambda: boss("getJobById", "thumbnail-cleanup", str(cleanup))["completedOn"]
        )
        assert await worker.stop() == 0
        assert library.status("paused")["state"] == "queued"
        restarted = Api(await library.start("worker"), library, client)
        await restarted.reports(queue="paused")
        boss("resumeQueue", RENDER)
        await library.reaches("paused", "ready")


async def test_a_sent_job_takes_the_place_of_a_backfills(library):
    library.sql("SELECT thumbnailer.register('a', 'o', 'n', 'x'), thumbnailer.enqueue_pending()")
    with pg_boss("pg-boss", library.url) as boss:
        for _ in range(2):
            boss("send", RENDER, {"documentId": "a"}, {"singletonKey": "a"})
    worker = await library.start("worker")
    await eventually(lambda: worker.events("skipped"))
    assert [job["state"] for job in library.jobs()] == ["cancelled", "completed", "completed"]
    assert len(worker.events("published")) == 1
