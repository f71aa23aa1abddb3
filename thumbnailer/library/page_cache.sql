-- What page_cache.py runs. The cache's row is locked after a document and its job.

-- name: lock
INSERT INTO thumbnailer.page_cache DEFAULT VALUES
ON CONFLICT (only_row) DO UPDATE SET only_row = true RETURNING bytes

-- name: size
SELECT coalesce(max(bytes), 0) AS bytes FROM thumbnailer.page_cache

-- name: recount
UPDATE thumbnailer.page_cache SET bytes = (SELECT coalesce(sum(bytes), 0) FROM thumbnailer.pages)
RETURNING bytes

-- name: drop_stale
DELETE FROM thumbnailer.pages WHERE ctid = ANY (ARRAY(
  SELECT ctid FROM thumbnailer.pages WHERE NOT EXISTS (
    SELECT FROM thumbnailer.documents document
    WHERE id = document_id AND thumbnailer._edition(document) = edition OFFSET 0)
  FOR UPDATE SKIP LOCKED))

-- name: evict
WITH oldest AS (
  SELECT ctid, bytes FROM thumbnailer.pages ORDER BY used_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED
), dropped AS (
  DELETE FROM thumbnailer.pages WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM (SELECT ctid, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS before
      FROM oldest) running
    WHERE before < %(excess)s))
  RETURNING bytes
), total AS (SELECT coalesce(sum(bytes), 0) AS freed FROM dropped)
UPDATE thumbnailer.page_cache SET bytes = bytes - freed FROM total RETURNING freed

-- name: add
-- A page that is already there stays, since it is of the same origin.
WITH added AS (
  INSERT INTO thumbnailer.pages (document_id, number, size, image_format, etag, image, incomplete,
    page_count, outline, edition, release, source, next_to_draw, bytes, used_at)
  SELECT %(document_id)s, %(number)s::int, %(size)s::int, %(image_format)s, %(etag)s, %(image)s::bytea,
    %(incomplete)s::bool, %(page_count)s::int, %(outline)s::text::json, %(edition)s,
    %(release)s::int[], %(source)s, %(next_to_draw)s::int, %(bytes)s::int, written + %(bytes)s::int
  FROM thumbnailer.page_cache
  ON CONFLICT DO NOTHING RETURNING bytes)
UPDATE thumbnailer.page_cache cache
SET bytes = cache.bytes + added.bytes, written = written + added.bytes FROM added

-- name: note_use
UPDATE thumbnailer.pages SET used_at = (SELECT written FROM thumbnailer.page_cache)
WHERE ctid = (SELECT ctid FROM thumbnailer.pages
  WHERE (document_id, number, size, image_format)
    = (%(document_id)s::text, %(number)s::int, %(size)s::int, %(image_format)s)
  FOR UPDATE SKIP LOCKED)
RETURNING used_at
