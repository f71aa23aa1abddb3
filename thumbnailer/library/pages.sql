-- What pages.py runs.

-- name: ask
SELECT * FROM thumbnailer._ask_for_page(%(document_id)s, %(number)s::int, %(size)s::int,
  %(image_format)s, %(subject)s, %(cache_bytes)s::bigint, %(most_requests)s::int, %(release)s::int[])

-- name: requests
-- A request whose own job has started elsewhere is being served, or is for a page that fails.
SELECT number, size, image_format, subject, cache_bytes, job_id, coalesce(release, '{{}}') AS release
FROM thumbnailer.page_requests
WHERE document_id = %(id)s AND error_code IS NULL AND (job_id = %(own_job)s OR NOT EXISTS (
  SELECT FROM {schema}.job WHERE name = 'thumbnail-page' AND id = job_id AND started_on IS NOT NULL))
ORDER BY updated_at

-- name: cached
SELECT number FROM thumbnailer.pages
WHERE document_id = %(document_id)s::text AND number = ANY (%(numbers)s::int[])
  AND size = %(size)s::int AND image_format = %(image_format)s

-- name: last
SELECT DISTINCT ON (image_format = 'text') number, size, image_format FROM thumbnailer.pages
WHERE document_id = %(id)s::text AND number > 0 ORDER BY image_format = 'text', used_at DESC

-- name: any_of_origin
SELECT FROM thumbnailer.pages WHERE document_id = %(document_id)s::text
  AND (edition, release, source) = (%(edition)s, %(release)s::int[], %(source)s) LIMIT 1

-- name: drop_others
DELETE FROM thumbnailer.pages WHERE document_id = %(document_id)s::text
  AND (edition, release, source) IS DISTINCT FROM (%(edition)s, %(release)s::int[], %(source)s)

-- name: close
WITH closed AS (
  DELETE FROM thumbnailer.page_requests
  WHERE (document_id, number, size, image_format)
    = (%(document_id)s, %(number)s::int, %(size)s::int, %(image_format)s)
  RETURNING job_id)
SELECT thumbnailer._announce_page(%(document_id)s, %(number)s::int),
  thumbnailer._cancel_job((SELECT job_id FROM closed WHERE job_id <> %(own_job)s), 'thumbnail-page')

-- name: fail
UPDATE thumbnailer.page_requests
SET error_code = %(code)s, error_message = %(message)s, updated_at = now()
WHERE job_id = %(job_id)s RETURNING thumbnailer._announce_page(document_id, number)

-- name: forget_dead
-- A job that has just failed may still be on its way through the dead letters.
SELECT thumbnailer._drop_requests(ARRAY(
  SELECT job_id FROM thumbnailer.page_requests request
  WHERE edition IS DISTINCT FROM (
      SELECT thumbnailer._edition(document) FROM thumbnailer.documents document WHERE id = document_id)
    OR CASE WHEN error_code IS NOT NULL THEN updated_at < now() - interval '1 minute'
    ELSE NOT EXISTS (SELECT FROM {schema}.job WHERE name = 'thumbnail-page' AND id = job_id
      AND (state <= 'active' OR state = 'failed' AND completed_on > now() - interval '1 minute')) END
  FOR UPDATE SKIP LOCKED))
