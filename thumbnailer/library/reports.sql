-- Reports for operators on which thumbnails are missing and why, and queueing those documents
-- again. {scope} is the condition for an owner or a tenant.

-- name: by_state
SELECT state, CASE state WHEN 'failed' THEN error_code END AS code,
  CASE state WHEN 'failed' THEN format END AS format, count(*),
  count(*) FILTER (WHERE {is_outdated}) AS outdated, count(*) FILTER (WHERE {is_incomplete}) AS incomplete
FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
WHERE {scope} GROUP BY 1, 2, 3 ORDER BY 4 DESC, 2, 3

-- name: failure_columns
id, name, owner, format, attempts, error_code, error_message

-- name: newest_failed
SELECT {failure_columns} FROM thumbnailer.documents
WHERE state = 'failed' AND {scope} ORDER BY position DESC LIMIT 10

-- name: count_failed
SELECT count(*) FROM thumbnailer.documents
WHERE state = 'failed' AND error_code = ANY (%(codes)s::text[]) AND {scope} AND {is_of_format}

-- name: document
SELECT id, name, owner, coalesce(tenant, owner) AS tenant, source_key, state, format, attempts,
  error_code, error_message, CASE WHEN error_code IS NOT NULL THEN error_cause END AS cause,
  document_id IS NOT NULL AS has_thumbnail, incomplete, created_at, updated_at
FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id WHERE id = %(id)s::text

-- name: next_batch
-- A walk by position takes no document twice, and each step is short however few it finds.
batch AS MATERIALIZED (
  SELECT id::text, position FROM thumbnailer.documents
  WHERE {scope} AND position > %(after)s::bigint ORDER BY position LIMIT 1000
), chosen AS MATERIALIZED (
  SELECT found.* FROM batch, LATERAL (
    SELECT position, {failure_columns}
    FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
    WHERE id = batch.id AND {condition} OFFSET 0) found)

-- name: listed
WITH {next_batch}
SELECT (SELECT max(position) FROM batch) AS last,
  (SELECT coalesce(jsonb_agg(to_jsonb(chosen) - 'position' ORDER BY position), '[]') FROM chosen) AS found

-- name: requeue
WITH {next_batch}, unlocked AS (
  SELECT id::text FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
  WHERE id = ANY (ARRAY(SELECT id::text FROM chosen)) AND {condition} AND NOT %(is_dry_run)s
  FOR UPDATE OF documents SKIP LOCKED)
SELECT thumbnailer._queue(ARRAY(TABLE unlocked), %(priority)s::int) AS queued,
  (SELECT count(*) FROM chosen) AS found, (SELECT max(position) FROM batch) AS last

-- name: is_of_format
(%(format)s::text IS NULL OR format = %(format)s)

-- name: is_finished
state IN ('ready', 'failed')

-- name: has_failed
state = 'failed' AND (%(code)s::text IS NULL OR error_code = %(code)s)
AND (error_code = ANY (%(left_out)s::text[])) IS NOT TRUE

-- name: is_incomplete
state IN ('ready', 'failed') AND incomplete

-- name: is_outdated
-- A file that an earlier version did not recognise may be of any format, so it is compared with the
-- newest version. A thumbnail that lacks a preview size counts as version 0.
state IN ('ready', 'failed')
AND CASE WHEN error_code IN ('unsupported', 'corrupt', 'empty', 'too_large') THEN refused_version
    WHEN NOT preview_sizes @> %(sizes)s::smallint[] THEN 0
    ELSE renderer_version END
  < coalesce((%(versions)s::jsonb ->> format)::int, %(newest)s::int)
