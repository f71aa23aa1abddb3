"""A real worker process, from submission to publication."""

import json
import random

import pytest
from PIL import Image

from fixtures import SAMPLES
from fixtures.pictures import saved
from tests.support.altered import altered_decoders
from tests.support.documents import endless_pdf, slow_to_decode
from tests.support.office import blocks, word
from tests.support.pictures import BLUE, RED, colour_at, is_near, opened, swatch
from tests.support.processes import descendants, eventually, is_running

# No heartbeat comes in time to notice anything, so publication's own checks are on trial.
SLOW_HEARTBEAT = {"heartbeat_interval": 300, "heartbeat_timeout": 600}
CLEANUP = "INSERT INTO pgboss.job (name) VALUES ('thumbnail-cleanup') RETURNING id"


async def half_rendered(library, **settings):
    worker = await library.start("worker", **settings)
    decoder = await worker.freeze_renders()
    library.submit("a", swatch(RED))
    await library.reaches("a", "processing")
    return worker, decoder


async def run_cleanup(library):
    job = library.value(CLEANUP)
    await eventually(
        lambda: library.value("SELECT state = 'completed' FROM pgboss.job WHERE id = %s", job)
    )


async def test_publishes_and_announces_without_logging_content(library):
    worker = await library.start("worker")
    large = saved(
        Image.frombytes("RGB", (1800, 1800), random.Random(1).randbytes(1800**2 * 3)), "PNG"
    )
    with library.connect(autocommit=True) as listener:
        library.listen(listener)
        library.submit("pdf", (SAMPLES / "report.pdf").read_bytes(), name="private name.pdf")
        library.submit("bad", b"%PDF-1.4 private words")
        library.submit("large", large)
        notices = [json.loads(each.payload) for each in listener.notifies(stop_after=3, timeout=60)]
    assert {each["id"]: each["state"] for each in notices} == {
        "pdf": "ready",
        "bad": "failed",
        "large": "ready",
    }
    good, bad = library.status("pdf"), library.status("bad")
    assert (good["width"], good["height"], good["pages"]) == (
        *opened(library.thumbnail("pdf")).size,
        3,
    )
    assert (bad["error_code"], bad["format"], bad["attempts"]) == ("corrupt", "pdf", 1)
    assert library.original("large") == large
    assert await worker.stop() == 0
    assert {"job_id", "document_id"} <= set(worker.events("published")[0])
    assert [event["engine"] for event in worker.events("published")] == ["chromium", "decoder"]
    assert [event["engine"] for event in worker.events("engine started")] == ["decoder", "chromium"]
    assert (
        "private" not in worker.output + str(library.sql("TABLE pgboss.job")) + bad["error_message"]
    )


@pytest.mark.parametrize(
    "change",
    [
        "SELECT thumbnailer.remove('a')",
        "SELECT thumbnailer.remove('a'), thumbnailer.register('a', 'owner', 'n', 'other')",
        "UPDATE pgboss.job SET state = 'cancelled' WHERE name = 'thumbnail-render'",
        "UPDATE pgboss.job SET started_on = '2000-01-01' WHERE name = 'thumbnail-render'",
        "UPDATE pgboss.job SET retry_count = 1 WHERE name = 'thumbnail-render'",
        "SELECT thumbnailer.revoke_view('a', 'owner')",
    ],
    ids=["deleted", "id reused", "cancelled", "past its deadline", "claimed again", "revoked"],
)
async def test_nothing_stale_is_published(library, change):
    worker, decoder = await half_rendered(library, **SLOW_HEARTBEAT, monitor_interval=600)
    library.sql(change)
    decoder.resume()
    await eventually(lambda: worker.events("claim lost") or worker.events("render failed"))
    assert library.thumbnail("a") is None
    if "revoke" in change:
        assert (await library.settled("a"))["error_code"] == "forbidden"


@pytest.mark.parametrize("is_cancel_lost", [False, True])
async def test_replaced_document_ends_with_its_newest_content(library, is_cancel_lost):
    worker, decoder = await half_rendered(library, **SLOW_HEARTBEAT)
    with library.connect() as application:
        application.execute("SELECT thumbnailer.submit('a', 'owner', 'n', %s)", [swatch(BLUE)])
        if is_cancel_lost:
            application.execute("UPDATE pgboss.job SET state = 'active' WHERE state = 'cancelled'")
    decoder.resume()
    await library.reaches("a", "ready")
    assert is_near(colour_at(library.thumbnail("a")), BLUE)
    assert len(await eventually(lambda: worker.events("published"))) == 1


async def test_lost_claim_ends_the_render(library):
    _, decoder = await half_rendered(library, heartbeat_interval=0.2)
    library.sql("SELECT thumbnailer.remove('a')")
    await eventually(lambda: not is_running(decoder))


async def test_deadline_ends_the_render_and_in_the_end_the_job(library):
    await library.start("worker", job_deadline=1, timeout=1, retry_limit=1)
    library.submit("a", slow_to_decode())
    status = await library.settled("a")
    assert (status["error_code"], status["attempts"]) == ("timeout", 2)


async def test_internal_error_is_retried_once(library, monkeypatch):
    with altered_decoders(monkeypatch) as decoders:
        decoders.as_gif("return 1 / 0")
        monkeypatch.setenv("PYTHONPATH", str(decoders.package.parent))
        await library.start("worker")
        library.submit("a", b"GIF89a")
        status = await library.settled("a")
    assert (status["error_code"], status["attempts"]) == ("internal", 2)


async def test_timeout_is_retried_once_and_a_crash_too(library):
    worker = await library.start("worker", timeout=2)
    library.submit("slow", slow_to_decode())
    await worker.crash_render()
    status = await library.settled("slow")
    assert (status["error_code"], status["attempts"]) == ("timeout", 3)
    assert [each["code"] for each in worker.events("render failed")] == [
        "crashed",
        "timeout",
        "timeout",
    ]
    assert [(event["engine"], event["code"]) for event in worker.events("engine failed")] == [
        ("decoder", code) for code in ("crashed", "timeout", "timeout")
    ]


async def test_deadlock_at_publication_is_retried_without_rendering_again(library):
    worker, decoder = await half_rendered(library, **SLOW_HEARTBEAT)
    with library.connect() as rival:
        rival.execute("SET deadlock_timeout = '60s'")  # so that the worker is the one to yield
        rival.execute("SELECT FROM pgboss.job WHERE name = 'thumbnail-render' FOR UPDATE")
        decoder.resume()
        await library.has_a_waiter()
        rival.execute("SELECT FROM thumbnailer.documents FOR UPDATE")
    assert (await library.reaches("a", "ready"))["attempts"] == 1
    assert "Deadlock" in worker.events("transaction will be retried")[0]["cause"]


async def test_no_payload_stops_a_queue(library):
    payloads = [
        "null",
        "7",
        '"a"',
        "[]",
        "{}",
        '{"documentId": {}}',
        '{"documentId": ""}',
        "1e9000",
    ]
    payloads += ["[" * 3000 + "]" * 3000, json.dumps({"documentId": "x" * 10**6}), None]
    for queue in "thumbnail-render", "thumbnail-failed", "thumbnail-cleanup":
        for payload in [*payloads, '{"documentId": "unknown"}']:
            library.sql(
                "INSERT INTO pgboss.job (name, data, source_output, output, source_id, start_after)"
                "SELECT %s, p, p, p, gen_random_uuid(), '-infinity' FROM CAST(%s AS jsonb) p",
                *(queue, payload),
            )
    library.submit("a")
    await library.start("worker")
    await library.reaches("a", "ready")
    await eventually(
        lambda: not library.value("SELECT count(*) FROM pgboss.job WHERE state <= 'active'")
    )


async def test_pending_and_deferred_documents_are_picked_up(library):
    library.sql("SELECT thumbnailer.register('pending', 'o', 'n', 'x')")
    library.sql("SELECT thumbnailer.submit('later', 'o', 'n', 'x', start_after => now() + '3s')")
    await library.start("worker")
    assert [(await library.settled(id))["state"] for id in ("pending", "later")] == [
        "ready",
        "ready",
    ]
    assert all(job["started_on"] >= job["start_after"] for job in library.jobs())


async def test_cleanup_marks_only_what_is_really_lost(library):
    for id in "deleted", "cancelled", "waiting", "ended":
        library.sql("SELECT thumbnailer.submit(%s, 'o', 'n', 'x', start_after => '2999-01-01')", id)
    library.sql("""
        INSERT INTO pgboss.job (name, source_id, start_after)
          SELECT 'thumbnail-failed', id, start_after FROM pgboss.job WHERE singleton_key = 'ended';
        DELETE FROM pgboss.job WHERE singleton_key IN ('deleted', 'ended');
        UPDATE pgboss.job SET state = 'cancelled' WHERE singleton_key = 'cancelled'""")
    await library.start("worker")
    await run_cleanup(library)
    codes = {row["id"]: row["error_code"] for row in library.sql("TABLE thumbnailer.status")}
    assert codes == {"deleted": "lost", "cancelled": "lost", "waiting": None, "ended": None}
    assert len(library.jobs()) == 2


async def test_dead_letter_of_an_older_job_changes_nothing(library):
    library.sql("SELECT thumbnailer.submit('a', 'o', 'n', 'x', start_after => '2999-01-01')")
    library.sql("""INSERT INTO pgboss.job (name, data, source_id)
        VALUES ('thumbnail-failed', '{"documentId": "a"}', gen_random_uuid())""")
    await library.start("worker")
    await eventually(lambda: library.jobs("thumbnail-failed")[0]["state"] == "completed")
    assert library.status("a")["state"] == "queued"


async def test_sigterm_finishes_the_running_job_and_takes_no_other(library):
    worker, decoder = await half_rendered(library)
    library.submit("b")
    worker.process.terminate()
    await eventually(lambda: worker.events("stopping"))
    decoder.resume()
    assert await worker.stop() == 0
    assert [library.status(id)["state"] for id in "ab"] == ["ready", "queued"]


async def test_what_cannot_finish_goes_back_at_no_cost(library):
    worker = await library.start("worker", drain_timeout=0.5, retry_limit=0)
    library.submit("a", endless_pdf())
    await library.reaches("a", "processing")
    started = descendants(of=worker.process.pid)
    assert await worker.stop() == 0
    [job] = library.jobs()
    assert (job["state"], job["retry_count"], job["started_on"]) == ("retry", 0, None)
    assert (library.status("a")["state"], library.status("a")["attempts"]) == ("queued", 0)
    assert not any(map(is_running, started))


async def test_database_restart_in_mid_render(library):
    _, decoder = await half_rendered(library)
    library.cluster.stop("immediate")
    decoder.resume()
    library.cluster.start()
    library.submit("b")
    assert [(await library.reaches(id, "ready"))["attempts"] for id in "ab"] == [1, 1]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"browser_path": "/bin/false"}, "Chromium"),
        ({"heartbeat_timeout": 5}, "THUMBNAILER_HEARTBEAT_TIMEOUT"),
        ({"timeout": 181}, "THUMBNAILER_JOB_DEADLINE"),
        ({"access": "sql"}, "THUMBNAILER_ACCESS_FUNCTION"),
        ({"access": "sql", "access_function": "app.absent"}, "THUMBNAILER_ACCESS_FUNCTION"),
        ({"access_function": "app.can_view"}, "THUMBNAILER_ACCESS=sql"),
        ({"source_store": "sql:app.absent"}, "THUMBNAILER_SOURCE_STORE"),
        ({"database_url": "hunter2"}, "THUMBNAILER_DATABASE_URL"),
        ({"database_url": "", "private_database": False}, "THUMBNAILER_DATABASE_URL"),
    ],
)
def test_bad_start_is_named_and_claims_nothing(library, settings, words):
    library.submit("a")
    run = library.run("worker", **settings)
    assert run.returncode == 2 and words in run.stderr and "hunter2" not in run.stderr
    assert library.jobs()[0]["state"] == "created"


async def test_health_and_metrics(library, client):
    worker = await library.start("worker")
    library.submit("a"), library.submit("b", b"")
    library.sql("SELECT thumbnailer.submit('c', 'o', 'n', 'x', start_after => '2999-01-01')")
    await library.settled("b")
    await eventually(lambda: worker.events("published"))
    for path, status in ("healthz", 200), ("readyz", 200), ("v1/documents", 404):
        assert (await client.get(f"{worker.url}/{path}")).status == status
    metrics = await (await client.get(f"{worker.url}/metrics")).text()
    for line in [
        'render_seconds_count{format="text",outcome="ok"} 1',
        'render_seconds_count{format="unknown",outcome="empty"} 1',
        'queue_wait_seconds_count{kind="upload"} 2',
        'queue_jobs{kind="upload",state="deferred"} 1',
        'browser_starts_total{reason="needed"} 1',
        'engine_starts_total{engine="decoder",reason="needed"} 1',
        'published_total{engine="decoder",format="text"} 1',
        'http_responses_total{route="/readyz",status="200"} 1',
    ]:
        assert f"thumbnailer_{line}" in metrics


async def test_fallback_is_logged_and_counted(library, client):
    worker = await library.start("worker")
    unreadable = {"c": ("aFChunk", "c.bin", b"\0\1\2\3" * 99)}
    library.submit("a", word(blocks() + '<w:altChunk r:id="c"/>', unreadable))
    assert (await library.settled("a"))["incomplete"]
    [event] = worker.events("falling back to another engine")
    assert (event["format"], event["document_id"]) == ("docx", "a") and event["cause"]
    assert (
        'fallbacks_total{format="docx"} 1'
        in await (await client.get(f"{worker.url}/metrics")).text()
    )
