-- What `import` runs.

-- name: submit
-- An existing document keeps its owner, tenant and name, and is never pointed at another file. The
-- jobs are made in one statement, because planning one for each file would double an import's time.
WITH registered AS MATERIALIZED (
  SELECT file.id, file.key, CASE
    WHEN document.id IS NOT NULL AND document.source_key IS DISTINCT FROM file.key THEN 'id taken'
    WHEN document.source_version = file.version AND (document.state <> 'pending' OR NOT %(queues)s)
      AND document.error_code IS DISTINCT FROM 'source_missing' THEN 'unchanged'
    WHEN %(is_dry_run)s THEN 'queued'
    WHEN document.id IS NOT NULL AND thumbnailer._is_locked(file.id) THEN 'locked'
    WHEN thumbnailer.register(
      file.id, CASE WHEN document.id IS NULL THEN %(owner)s::text ELSE document.owner END,
      coalesce(document.name, file.name),
      source_key => file.key, source_version => file.version,
      tenant => CASE WHEN document.id IS NULL THEN %(tenant)s::text END) THEN 'queued'
    WHEN document.state = 'pending' THEN 'queued'
    ELSE 'unchanged' END AS outcome
  FROM unnest(%(ids)s::text[], %(names)s::text[], %(keys)s::text[], %(versions)s::text[])
    AS file(id, name, key, version)
  LEFT JOIN LATERAL (SELECT * FROM thumbnailer.documents WHERE id = file.id LIMIT 1) document ON true
), jobs AS MATERIALIZED (
  SELECT thumbnailer._queue_if_pending(
    ARRAY(SELECT DISTINCT id FROM registered
      WHERE outcome = 'queued' AND %(queues)s AND NOT %(is_dry_run)s),
    %(priority)s, NULL))
SELECT key, outcome FROM registered, jobs

-- name: in_store
SELECT id, position, version, source_key,
  state = 'failed' AND error_code IS NOT DISTINCT FROM 'source_missing' AS is_marked,
  extract(day FROM now() - missing_since)::int AS days_missing
FROM thumbnailer.documents
WHERE source_key IS NOT NULL AND position > %(after)s::bigint
ORDER BY position LIMIT 1000

-- name: unchanged_document
document AS MATERIALIZED (
  SELECT id, state FROM thumbnailer.documents
  WHERE id = %(id)s::text AND version = %(version)s FOR UPDATE NOWAIT)

-- name: queue_again
WITH {unchanged_document}
SELECT thumbnailer._queue(ARRAY[id::text], %(priority)s::int) FROM document WHERE state = 'failed'

-- name: mark
WITH {unchanged_document}, dated AS MATERIALIZED (
  UPDATE thumbnailer.documents SET missing_since = now() WHERE id = (SELECT id FROM document)
  RETURNING id)
SELECT thumbnailer._withdraw(id), thumbnailer._fail(id, %(code)s, %(message)s) FROM dated

-- name: prune
WITH {unchanged_document} SELECT thumbnailer.remove(id) FROM document
