-- What changes.py runs. The helpers in functions/ obey our lock timeout. The public functions
-- set their own, so we call them only on a document that we have already locked.

-- name: begin
SELECT set_config('lock_timeout', '5ms', true),
  set_config('thumbnailer.traceparent', %(traceparent)s, true)

-- name: lock
SELECT owner, tenant, name, content_at FROM thumbnailer.documents WHERE id = %(id)s::text FOR UPDATE

-- name: lock_addition
-- Of two requests that add the same file, the second must see the first one's document.
SELECT pg_advisory_xact_lock(hashtextextended(json_build_array(
  'thumbnailer', %(owner)s::text, %(name)s::text)::text, 0))

-- name: same
SELECT id::text, state FROM thumbnailer.documents
WHERE content_hash = %(hash)s AND owner = %(owner)s::text AND name = %(name)s::text
ORDER BY position LIMIT 1

-- name: store
SELECT thumbnailer._store(
  %(id)s, %(owner)s, %(name)s, %(hash)s, %(source_key)s, %(source_version)s, %(tenant)s) AS outcome

-- name: first_piece
SELECT FROM thumbnailer.original_pieces WHERE document_id = %(id)s::text LIMIT 1

-- name: add_piece
INSERT INTO thumbnailer.original_pieces (document_id, start, content)
VALUES (%(id)s, %(start)s::bigint, %(content)s)

-- name: queue_or_move
SELECT thumbnailer._queue_or_move(%(id)s, %(priority)s::int, %(start_after)s) AS is_changed

-- name: state
SELECT state FROM thumbnailer.documents WHERE id = %(id)s::text

-- name: retry
SELECT thumbnailer._retry(%(id)s) AS outcome

-- name: update
SELECT thumbnailer.update(%(id)s, %(name)s, %(owner)s, %(tenant)s)

-- name: disown
SELECT thumbnailer.disown(%(id)s)

-- name: remove_owned
SELECT thumbnailer._remove_owned(%(subject)s, %(limit)s::int) AS count

-- name: remove_tenant
SELECT thumbnailer._remove_owned(%(subject)s, %(limit)s::int, is_tenant => true) AS count

-- name: revoke_all
SELECT thumbnailer._revoke_all(%(subject)s, %(limit)s::int) AS count

-- name: remove
SELECT thumbnailer.remove(%(id)s)

-- name: grant
SELECT thumbnailer._grant(%(id)s, %(subject)s) AS existed

-- name: revoke
SELECT thumbnailer._set_grant(%(id)s, %(subject)s, false) AS existed
