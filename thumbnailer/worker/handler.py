"""What the jobs that render a document share: tracing, and turning an error into the job's end."""

from abc import ABC, abstractmethod
from typing import Any

import psycopg
import structlog

from pgboss_consumer import Claim, ClaimLost, JobDeferred, JobFailed

from .. import metrics, tracing
from ..database import Connection, describe, with_retries
from ..errors import ThumbnailerError, Unavailable
from ..identifiers import is_identifier
from ..library import backlog, lifecycle
from ..library.lifecycle import LockedDocument
from ..library.queues import YEAR
from ..render import RENDERER_VERSION
from ..render.errors import as_error
from ..rendering import Rendering
from ..services import Services
from .outages import Outages
from .policy import Action, Situation, decide

# After this delay, claims pass over the document for as long as it stays locked.
LOCKED_DELAY = 2
# A job's output is read back only if it is short.
MAX_EARLIER_CODES, MAX_CAUSE = 150, 500

JobOutput = dict[str, Any]

log = structlog.get_logger()


def document_id(claim: Claim) -> str | None:
    """The job's document, or None if the payload names none."""
    id = claim.data.get("documentId")
    if type(id) is int:  # An application whose ids are numbers may send one as a number.
        id = str(id)
    return id if is_identifier(id) else None


class JobHandler(ABC):
    def __init__(self, services: Services, rendering: Rendering, outages: Outages) -> None:
        self._services = services
        self._rendering = rendering
        self._renderer = rendering.renderer
        self._outages = outages

    async def __call__(self, claim: Claim) -> None:
        kind, waited = backlog.kind_of(claim), max(0, min(claim.waited, YEAR))
        metrics.QUEUE_WAIT_SECONDS.labels(kind).observe(waited)
        with tracing.span(
            claim.queue, "CONSUMER", traceparent=claim.traceparent, seconds_ago=waited
        ) as attributes:
            attributes |= {"job.id": str(claim.id), "job.attempt": claim.attempt, "job.kind": kind}
            tracing.record("wait", waited)
            try:
                await self._handle(claim)
            except (JobFailed, JobDeferred) as ending:
                if code := ending.output.get("code"):
                    attributes["error.type"] = str(code)
                raise

    @abstractmethod
    async def _begin(self, id: str, claim: Claim) -> LockedDocument | None:
        """Return the document, or None if there is nothing to render. This may be repeated."""

    @abstractmethod
    async def _render_and_publish(self, document: LockedDocument, claim: Claim) -> None: ...

    async def _handle(self, claim: Claim) -> None:
        id = document_id(claim)
        if id is None:
            log.warning("job has no documentId")
            raise JobFailed({"message": "The payload has no valid documentId."}, is_permanent=True)
        document = None
        try:
            if document := await with_retries(lambda: self._begin(id, claim)):
                await self._render_and_publish(document, claim)
            return
        except (ClaimLost, JobDeferred, JobFailed):
            raise
        except psycopg.errors.LockNotAvailable:
            # An application's open transaction has locked the document. Other documents need not
            # wait.
            raise JobDeferred(LOCKED_DELAY) from None
        except psycopg.Error as exception:
            error: ThumbnailerError = Unavailable(f"The database failed: {describe(exception)}.")
        except Exception as exception:
            error = await self._rendering.blamed(as_error(exception))
        raise await self._job_outcome(error, document, claim)

    async def _lock_to_publish(
        self, connection: Connection, id: str, claim: Claim
    ) -> LockedDocument | None:
        if (key := self._services.settings.access_lock) is not None:
            # The lock is shared, so workers shut out permission writers but not each other.
            await connection.execute("SELECT pg_advisory_xact_lock_shared(%s::bigint)", [key])
        return await lifecycle.lock(connection, id, claim)

    async def _job_outcome(
        self, error: ThumbnailerError, document: LockedDocument | None, claim: Claim
    ) -> JobFailed | JobDeferred:
        """Gather what the policy needs to know, and put its answer in the queue's terms."""
        down = await self._outages.behind(error, is_in_store=bool(document and document.source_key))
        recorded = claim.last_output.get("earlierCodes")
        earlier = recorded[-MAX_EARLIER_CODES:] if isinstance(recorded, list) else []
        rendered_as = document.rendered_as if document else None
        action, withdraws = decide(
            error,
            Situation(
                retries_left=claim.retries_left,
                earlier_codes=earlier,
                is_outage=bool(down),
                rendered_as=rendered_as,
            ),
        )
        output: JobOutput = {"code": error.code, "message": error.message, "format": error.format}
        output["cause"] = error.cause[:MAX_CAUSE] or None
        log.warning("render failed", **output, fault=error.fault, action=action)
        if rendered_as and not withdraws:
            output["format"] = rendered_as
        output |= {
            "earlierCodes": earlier if down else [*earlier, error.code],
            "withdrawsThumbnail": withdraws,
            "rendererVersion": RENDERER_VERSION,
        }
        if action is not Action.WAIT:
            return JobFailed(output, is_permanent=action is Action.FAIL)
        if down - {"libreoffice"}:  # Claims are paused, so the job can keep its place.
            return JobDeferred(0, output)
        settings = self._services.settings
        delay = settings.retry_delay * 2 ** min(claim.attempt, 15)
        return JobDeferred(min(delay, settings.retry_delay_max), output)
