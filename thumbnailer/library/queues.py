"""Our four pg-boss queues."""

from dataclasses import replace

from pgboss_consumer import Queue

from ..settings import Settings

RENDER = "thumbnail-render"
PAGE = "thumbnail-page"
FAILED = "thumbnail-failed"
CLEANUP = "thumbnail-cleanup"

# An outdated thumbnail that someone has seen goes behind uploads, but ahead of what nobody has.
UPLOAD_PRIORITY, REFRESH_PRIORITY, BACKFILL_PRIORITY = 0, -5, -10
# Tenants take turns in these, so each has our index.
FAIR_QUEUES = (RENDER, PAGE)
YEAR = 365 * 86400


def queues(settings: Settings) -> list[Queue]:
    """Return the queues in the order of their creation: a dead-letter queue must come first."""
    failed = Queue(
        name=FAILED,
        policy="standard",
        retry_limit=20,
        retry_delay=settings.retry_delay,
        expire_seconds=settings.job_deadline,
        heartbeat_seconds=settings.heartbeat_timeout,
        retention_seconds=YEAR,
        deletion_seconds=settings.job_retention,
    )
    render = replace(
        failed,
        name=RENDER,
        policy="singleton",
        retry_limit=settings.retry_limit,
        retry_backoff=True,
        retry_delay_max=settings.retry_delay_max,
        dead_letter=FAILED,
    )
    # Someone is waiting for a page, so it fails soon, and is of no use after a few minutes.
    page = replace(
        render,
        name=PAGE,
        retry_limit=min(settings.retry_limit, 2),
        retry_delay=1,
        retention_seconds=600,
        deletion_seconds=min(settings.job_retention, 600),
    )
    # Another cleanup job comes each minute, so a missed one is neither retried nor kept waiting.
    cleanup = replace(
        failed,
        name=CLEANUP,
        policy="singleton",
        retry_limit=0,
        expire_seconds=180,
        retention_seconds=120,
        deletion_seconds=max(120, settings.job_retention),
    )
    return [failed, render, page, cleanup]
