"""Gives a reason to each document or page whose job has ended without a picture."""

import psycopg
import structlog

from pgboss_consumer import Claim, JobDeferred

from ..database import fetch_all, with_retries
from ..errors import ErrorCode
from ..library import forbidden, lifecycle, page_cache, pages
from ..services import Services
from .handler import LOCKED_DELAY, document_id

SCAN_TIMEOUT = 120

log = structlog.get_logger()


async def handle_dead_letter(services: Services, claim: Claim) -> None:
    id, job_id = document_id(claim), claim.source_id
    if id is None or job_id is None:
        return
    version = claim.source_output.get("rendererVersion")
    failure = {
        **_failure_in(claim.source_output),
        "renderer_version": version if type(version) is int else 1,
        "withdraws": claim.source_output.get("withdrawsThumbnail") is True,
        # A document may spend its retries waiting for a permission, and then lose its worker. It
        # stays `forbidden`, because that is queued again when the permission comes.
        "kept_codes": [] if "code" in claim.source_output else [ErrorCode.FORBIDDEN.value],
    }

    async def settle() -> None:
        async with services.pool.transaction() as connection:
            is_current = await lifecycle.mark_failed(connection, id, job_id, failure)
            await pages.fail_request(connection, job_id, failure)
            await services.jobs.complete(connection, claim)
        if is_current:
            log.warning("document failed", code=failure["code"])

    try:
        await with_retries(settle)
    except psycopg.errors.LockNotAvailable:
        raise JobDeferred(LOCKED_DELAY) from None


async def handle_cleanup(services: Services, claim: Claim) -> None:
    async with services.pool.connection() as connection:
        await pages.forget_dead_requests(connection, services.jobs.schema.name)
    await page_cache.clean(services.pool)
    async with services.pool.transaction(SCAN_TIMEOUT) as connection:
        lost = await lifecycle.mark_lost(connection, services.jobs.schema.name)
        refused = await fetch_all(connection, forbidden.SAMPLE)
        await services.jobs.complete(connection, claim)
    for id in lost:
        log.warning("document failed", document_id=id, code=ErrorCode.LOST)
    await forbidden.requeue_if_allowed(services.pool, services.access, refused)


def _failure_in(output: dict[str, object]) -> dict[str, str | None]:
    # If the output has no code, the job was ended by our supervision or by pg-boss's.
    if output.get("code") not in list(ErrorCode):
        if "timed out" in str(output):
            output = {"code": ErrorCode.TIMEOUT, "message": "The job passed its deadline."}
        else:
            message = "The worker stopped or failed on the last attempt."
            output = {"code": ErrorCode.CRASHED, "message": message}
    fields = {name: output.get(name) for name in ("code", "message", "format", "cause")}
    return {name: None if value is None else str(value) for name, value in fields.items()}
