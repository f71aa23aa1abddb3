"""What is waiting in the queue, by kind of work and by tenant."""

from pgboss_consumer import Claim, Jobs

from ..database import Row
from .lifecycle import tenant_turns
from .queues import PAGE, RENDER

KINDS = UPLOAD, BACKFILL, PAGES = "upload", "backfill", "page"
KIND_OF_JOB = f"CASE WHEN priority < 0 THEN '{BACKFILL}' ELSE '{UPLOAD}' END"
NO_JOBS = {"waiting": 0, "deferred": 0, "active": 0, "oldest_wait_seconds": 0.0}
TENANTS_SHOWN = 10
JOBS_OF_TENANT = """id = ANY (ARRAY(SELECT job_id FROM thumbnailer.documents
    WHERE coalesce(tenant, owner) = %(tenant)s::text AND state IN ('queued', 'processing')))"""


def kind_of(claim: Claim) -> str:
    return PAGES if claim.queue == PAGE else BACKFILL if claim.priority < 0 else UPLOAD


async def by_kind(jobs: Jobs) -> dict[str, Row]:
    pages = await jobs.depth(PAGE, f"'{PAGES}'::text")
    return dict.fromkeys(KINDS, NO_JOBS) | await jobs.depth(RENDER, KIND_OF_JOB) | pages


async def of_tenant(jobs: Jobs, tenant: str) -> Row:
    """As `summary`, for the thumbnails of one tenant. It reads only that tenant's jobs."""
    kinds = await jobs.depth(RENDER, KIND_OF_JOB, JOBS_OF_TENANT, {"tenant": tenant})
    return _with_totals(dict.fromkeys((UPLOAD, BACKFILL), NO_JOBS) | kinds) | {"tenants": []}


def _with_totals(kinds: dict[str, Row]) -> Row:
    totals = {
        name: (max if name == "oldest_wait_seconds" else sum)(each[name] for each in kinds.values())
        for name in NO_JOBS
    }
    return totals | {"kinds": kinds}


async def summary(jobs: Jobs) -> Row:
    """The totals, and the same figures for each kind and for the tenants with the most waiting."""
    tenants = await jobs.depth(RENDER, tenant_turns().group)
    busiest = sorted(tenants, key=lambda name: (-tenants[name]["waiting"], name))[:TENANTS_SHOWN]
    shown = [{"tenant": name, **tenants[name]} for name in busiest if tenants[name]["waiting"]]
    return _with_totals(await by_kind(jobs)) | {"tenants": shown}
