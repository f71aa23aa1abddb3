-- What pages.py runs.

-- name: ask
SELECT * FROM thumbnailer._ask_for_page(%(document_id)s, %(number)s::int, %(size)s::int,
  %(image_format)s, %(subject)s, %(cache_bytes)s::bigint, %(most_requests)s::int)

-- name: requests
SELECT number, size, image_format, subject, cache_bytes, job_id FROM thumbnailer.page_requests
WHERE document_id = %(id)s AND error_code IS NULL ORDER BY updated_at

-- name: cached
SELECT number FROM thumbnailer.pages
WHERE document_id = %(document_id)s::text AND number = ANY (%(numbers)s::int[])
  AND size = %(size)s::int AND image_format = %(image_format)s

-- name: close
WITH closed AS (
  DELETE FROM thumbnailer.page_requests
  WHERE (document_id, number, size, image_format)
    = (%(document_id)s, %(number)s::int, %(size)s::int, %(image_format)s)
  RETURNING job_id)
UPDATE {schema}.job SET state = 'cancelled', completed_on = now()
WHERE name = 'thumbnail-page' AND id = (SELECT job_id FROM closed WHERE job_id <> %(own_job)s)
  AND state < 'active'

-- name: fail
UPDATE thumbnailer.page_requests
SET error_code = %(code)s, error_message = %(message)s, updated_at = now()
WHERE job_id = %(job_id)s RETURNING document_id, number

-- name: forget_dead
-- A job that has just failed may still be on its way through the dead letters.
DELETE FROM thumbnailer.page_requests WHERE job_id = ANY (ARRAY(
  SELECT job_id FROM thumbnailer.page_requests
  WHERE CASE WHEN error_code IS NOT NULL THEN updated_at < now() - interval '1 minute'
    ELSE NOT EXISTS (SELECT FROM {schema}.job WHERE name = 'thumbnail-page' AND id = job_id
      AND (state <= 'active' OR state = 'failed' AND completed_on > now() - interval '1 minute')) END
  FOR UPDATE SKIP LOCKED))
RETURNING document_id, number

-- name: announce
-- Pages have a channel of their own, so that applications hear only of documents on theirs.
SELECT pg_notify(channel || '_pages', json_build_object('id', %(id)s::text, 'page', %(number)s::int)::text)
FROM thumbnailer.installation
