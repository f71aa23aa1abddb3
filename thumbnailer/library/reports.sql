-- Reports for operators on which thumbnails are missing and why, and queueing those documents
-- again.

-- name: is_owned
(%(owner)s::text IS NULL OR owner = %(owner)s::text)

-- name: by_state
SELECT state, count(*) FROM thumbnailer.documents WHERE {is_owned} GROUP BY state

-- name: failures
SELECT error_code AS code, format, count(*) FROM thumbnailer.documents
WHERE state = 'failed' AND {is_owned} GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2

-- name: failure_columns
id, name, owner, format, attempts, error_code, error_message

-- name: newest_failed
SELECT {failure_columns} FROM thumbnailer.documents
WHERE state = 'failed' AND {is_owned} ORDER BY position DESC LIMIT 10

-- name: count_failed
SELECT count(*) FROM thumbnailer.documents
WHERE state = 'failed' AND error_code = ANY (%(codes)s::text[])

-- name: to_draw_again
SELECT count(*) FILTER (WHERE {is_outdated}) AS outdated,
  count(*) FILTER (WHERE {is_incomplete}) AS incomplete
FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id WHERE {is_owned}

-- name: document
SELECT id, name, owner, tenant, source_key, state, format, attempts, error_code, error_message,
  has_thumbnail, incomplete, created_at, updated_at
FROM thumbnailer.status WHERE id = %(id)s::text

-- name: failed
SELECT position, {failure_columns} FROM thumbnailer.documents
WHERE {has_failed} AND {is_owned} AND position > %(after)s::bigint
ORDER BY position LIMIT 1000

-- name: requeue
-- This walks by position, so that a document that fails again meanwhile is not taken twice.
WITH batch AS MATERIALIZED (
  SELECT id, position FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
  WHERE position > %(after)s::bigint AND {condition} ORDER BY position LIMIT 1000
), unlocked AS (
  SELECT id::text FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
  WHERE id = ANY (ARRAY(SELECT id::text FROM batch)) AND {condition}
  FOR UPDATE OF documents SKIP LOCKED)
SELECT thumbnailer._queue(ARRAY(TABLE unlocked), %(priority)s::int) AS queued,
  (SELECT count(*) FROM batch) AS found, (SELECT max(position) FROM batch) AS last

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
