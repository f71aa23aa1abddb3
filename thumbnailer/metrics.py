"""Prometheus metrics. Their descriptions here are the reference for operators."""

from prometheus_client import Counter, Gauge, Histogram, Info

from .version import VERSION

Info("thumbnailer_build", "The release that is running.").info({"version": VERSION})
WORK_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)
# Uploads are judged in seconds, and backfills in hours.
WAIT_BUCKETS = (
    0.01,
    0.05,
    0.1,
    0.25,
    0.5,
    1,
    2,
    5,
    10,
    20,
    30,
    60,
    120,
    300,
    900,
    3600,
    21600,
    86400,
)
RENDER_SECONDS = Histogram(
    "thumbnailer_render_seconds",
    "Time to render a document, without its download. The outcome is `ok` or an error code.",
    ["format", "outcome"],
    buckets=WORK_BUCKETS,
)
DOWNLOAD_SECONDS = Histogram(
    "thumbnailer_download_seconds",
    "Time to read an original from the `database` or the `store`.",
    ["source"],
    buckets=WORK_BUCKETS,
)
QUEUE_WAIT_SECONDS = Histogram(
    "thumbnailer_queue_wait_seconds",
    "Time from when a job was due, or left a backfill, to its claim. The kind is `backfill` for a "
    "priority below 0, `page`, or else `upload`.",
    ["kind"],
    buckets=WAIT_BUCKETS,
)
QUEUE_JOBS = Gauge(
    "thumbnailer_queue_jobs",
    "Jobs that are `waiting`, `deferred` or `active`. Every process reports the whole queue.",
    ["kind", "state"],
)
QUEUE_OLDEST_WAIT = Gauge(
    "thumbnailer_queue_oldest_wait_seconds", "Wait of the oldest due job.", ["kind"]
)
BROWSER_STARTS = Counter("thumbnailer_browser_starts", "Launches of Chromium.", ["reason"])
ENGINE_STARTS = Counter(
    "thumbnailer_engine_starts",
    "Starts of an engine, as it was `needed`, `recycled` or `crashed`.",
    ["engine", "reason"],
)
ENGINE_FAILURES = Counter(
    "thumbnailer_engine_failures",
    "Failures of an engine to start, or to render a file.",
    ["engine", "code"],
)
FALLBACKS = Counter(
    "thumbnailer_fallbacks",
    "Files that the usual engine did not render whole. A jump means that it is broken.",
    ["format"],
)
PUBLISHED = Counter("thumbnailer_published", "Thumbnails stored.", ["format", "engine"])
PAGE_SECONDS = Histogram(
    "thumbnailer_page_seconds",
    "Time to render a page of an open document.",
    ["format"],
    buckets=WORK_BUCKETS,
)
PAGES_PUBLISHED = Counter(
    "thumbnailer_pages_published",
    "Pages put into the cache, as `asked` or `read_ahead`.",
    ["reason"],
)
PAGE_CACHE_BYTES = Gauge("thumbnailer_page_cache_bytes", "Size of the cached pages.")
PAGE_CACHE_LIMIT = Gauge("thumbnailer_page_cache_limit_bytes", "Room for them, on an API.")
PAGE_CACHE_READS = Counter(
    "thumbnailer_page_cache_reads", "Requests for a page, by `hit` or `miss`.", ["result"]
)
LOST_CLAIMS = Counter("thumbnailer_lost_claims", "Jobs cancelled or expired under us.", ["queue"])
HTTP_RESPONSES = Counter("thumbnailer_http_responses", "API responses.", ["route", "status"])
JOB_TABLE_BYTES = Gauge(
    "thumbnailer_job_table_bytes", "Size of pg-boss's job `table`, and its `index`.", ["part"]
)
JOB_TABLE_ROWS = Gauge("thumbnailer_job_table_rows", "Estimated live rows in the job table.")
JOB_TABLE_BLOAT = Gauge("thumbnailer_job_table_bloat_ratio", "Share of dead rows in the job table.")
WAITING_REQUESTS = Gauge("thumbnailer_waiting_requests", "Requests held open by `?wait=`.")
WAITING_RENDERS = Gauge("thumbnailer_waiting_renders", "Posted files that wait for the renderer.")


def observe_render(format: str | None, outcome: str, seconds: float) -> None:
    RENDER_SECONDS.labels(format or "unknown", outcome).observe(seconds)
