-- A document's changes of state. lifecycle.py runs each inside a job's transaction.

-- name: is_unlocked
-- The condition for a claim. A job whose document is unknown is claimed, so that the handler can
-- complete it.
coalesce((SELECT NOT thumbnailer._is_locked(id) FROM thumbnailer.documents
  WHERE id = data ->> 'documentId'), true)

-- name: any_waits_with_content
EXISTS (SELECT FROM thumbnailer.documents
  WHERE source_key IS NULL AND state IN ('pending', 'queued', 'processing'))

-- name: is_unlocked_with_content
-- The condition for a claim while the store is down.
(SELECT CASE WHEN source_key IS NULL THEN NOT thumbnailer._is_locked(id) END
  FROM thumbnailer.documents WHERE id = data ->> 'documentId')

-- name: tenant_of_job
(SELECT coalesce(tenant, owner) FROM thumbnailer.documents WHERE id = data ->> 'documentId')

-- name: lock
-- A document may adopt a job that an application sent itself, if that job is newer than the content
-- or the failure that it would replace.
SELECT id, coalesce(asked_by, owner) AS job_is_for, name, version, source_key, job_id,
  (SELECT format FROM thumbnailer.thumbnails WHERE document_id = id) AS rendered_as,
  (job_id = %(job_id)s AND state <> 'ready') IS TRUE AS is_own_job,
  thumbnailer._edition(documents) AS edition,
  CASE state
    WHEN 'pending' THEN true
    WHEN 'ready' THEN false
    WHEN 'failed' THEN extract(epoch FROM updated_at) <= %(job_created_at)s
    ELSE extract(epoch FROM content_at) <= %(job_created_at)s
  END AS may_adopt
FROM thumbnailer.documents WHERE id = %(id)s FOR UPDATE

-- name: cancel_job
SELECT thumbnailer._cancel_job(%(job_id)s)

-- name: begin
UPDATE thumbnailer.documents
SET state = 'processing', job_id = %(job_id)s, attempts = attempts + 1, updated_at = now()
WHERE id = %(id)s

-- name: publish
WITH stored AS (
  INSERT INTO thumbnailer.thumbnails (document_id, etag, width, height, pages, placeholder,
    incomplete, renderer_version, preview_sizes, webp)
  VALUES (%(id)s, %(etag)s, %(width)s, %(height)s, %(pages)s, %(placeholder)s,
    %(incomplete)s, %(renderer_version)s, %(preview_sizes)s::smallint[], %(image)s)
  ON CONFLICT (document_id) DO UPDATE
  SET (etag, width, height, pages, placeholder, incomplete, renderer_version, preview_sizes, webp,
    rendered_at) = (
    excluded.etag, excluded.width, excluded.height, excluded.pages, excluded.placeholder,
    excluded.incomplete, excluded.renderer_version, excluded.preview_sizes, excluded.webp, now())
), former_previews AS (DELETE FROM thumbnailer.previews WHERE document_id = %(id)s)
UPDATE thumbnailer.documents
SET state = 'ready', format = %(format)s, error_code = NULL, error_message = NULL, asked_by = NULL,
  updated_at = now()
WHERE id = %(id)s
RETURNING thumbnailer._announce(id, state)

-- name: add_preview
INSERT INTO thumbnailer.previews (document_id, width, height, etag, webp)
VALUES (%(id)s, %(width)s, %(height)s, %(etag)s, %(image)s)

-- name: note_return
-- This only informs people who watch the state, so it skips a document that someone else has
-- locked. A job that is put back with no error has made no attempt. If the viewer that a job was for
-- has lost access, the job is for the owner again.
UPDATE thumbnailer.documents
SET attempts = attempts - (%(code)s::text IS NULL AND state = 'processing')::int,
    state = 'queued', error_code = coalesce(%(code)s, error_code),
    error_message = coalesce(%(message)s, error_message),
    error_cause = CASE WHEN %(code)s IS NULL THEN error_cause ELSE %(cause)s END,
    asked_by = CASE WHEN %(code)s IS DISTINCT FROM 'forbidden' THEN asked_by END, updated_at = now()
WHERE id = (
  SELECT id FROM thumbnailer.documents
  WHERE id = %(id)s AND job_id = %(job_id)s AND state IN ('queued', 'processing')
  FOR UPDATE SKIP LOCKED)

-- name: mark_failed
-- If the document's last error is one of `kept_codes`, it fails with that error instead.
WITH document AS MATERIALIZED (
  UPDATE thumbnailer.documents SET refused_version = %(renderer_version)s
  WHERE id = %(id)s AND job_id = %(job_id)s AND state IN ('queued', 'processing')
  RETURNING id, error_code, error_message, error_code = ANY (%(kept_codes)s::text[]) AS is_kept)
SELECT CASE WHEN %(withdraws)s THEN thumbnailer._withdraw(id) END,
  CASE WHEN is_kept THEN thumbnailer._fail(id, error_code, error_message)
    ELSE thumbnailer._fail(id, %(code)s, %(message)s, %(format)s, %(cause)s) END
FROM document

-- name: in_this_minutes_share
-- The cleanup goes round the library at 250,000 documents a minute, so that its cost does not grow.
position BETWEEN {share_start} AND {share_start} + 249999

-- name: share_start
(SELECT 250000 * (floor(extract(epoch FROM now()) / 60)::bigint % (max(position) / 250000 + 1))
  FROM thumbnailer.documents)

-- name: mark_lost
-- A job fails and gets its dead letter in one transaction, so a snapshot always sees one of the
-- two.
WITH orphan AS MATERIALIZED (
  SELECT id, job_id FROM thumbnailer.documents
  WHERE state IN ('queued', 'processing') AND {share}
    AND NOT EXISTS (SELECT FROM {schema}.job
      WHERE name = 'thumbnail-render' AND job.id = job_id AND job.state <= 'active' OFFSET 0)
    AND NOT EXISTS (SELECT FROM {schema}.job
      WHERE name = 'thumbnail-failed' AND source_id = job_id AND job.state <= 'active')
), unchanged AS MATERIALIZED (
  SELECT id FROM thumbnailer.documents JOIN orphan USING (id, job_id)
  WHERE state IN ('queued', 'processing') FOR UPDATE OF documents SKIP LOCKED)
SELECT id, thumbnailer._fail(id, 'lost', 'The job was cancelled or deleted before it finished.')
FROM unchanged
