-- Documents, originals, thumbnails and grants, and the functions that applications call.
-- Lock order everywhere: the application's advisory lock if any, the document, its job.

CREATE DOMAIN thumbnailer.identifier AS text
  CONSTRAINT ids_and_subjects_are_1_to_255_characters CHECK (char_length(VALUE) BETWEEN 1 AND 255);

-- One row: where pg-boss is.
CREATE TABLE thumbnailer.installation (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  queue_schema text NOT NULL
);

-- Shared by all documents, so a render begun before a removal cannot publish under a reused id.
CREATE SEQUENCE thumbnailer.versions;

CREATE TABLE thumbnailer.documents (
  id thumbnailer.identifier PRIMARY KEY,
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  owner thumbnailer.identifier NOT NULL,
  name text NOT NULL CONSTRAINT names_are_at_most_1024_characters CHECK (char_length(name) <= 1024),
  version bigint NOT NULL DEFAULT nextval('thumbnailer.versions'),
  content_hash bytea,
  source_key text CONSTRAINT source_keys_are_1_to_1024_characters
    CHECK (char_length(source_key) BETWEEN 1 AND 1024),
  source_version text,
  state text NOT NULL DEFAULT 'pending'
    CHECK (state IN ('pending', 'queued', 'processing', 'ready', 'failed')),
  job_id uuid,
  attempts integer NOT NULL DEFAULT 0,
  format text,
  error_code text,
  error_message text,
  created_at timestamptz NOT NULL DEFAULT now(),
  content_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON thumbnailer.documents (state, position) WHERE state <> 'ready';

CREATE TABLE thumbnailer.originals (
  document_id thumbnailer.identifier PRIMARY KEY REFERENCES thumbnailer.documents ON DELETE CASCADE,
  content bytea NOT NULL
);
-- Uncompressed, so that a worker can read a large one a slice at a time.
ALTER TABLE thumbnailer.originals ALTER content SET STORAGE EXTERNAL;

-- A row exists only for a document's current content.
CREATE TABLE thumbnailer.thumbnails (
  document_id thumbnailer.identifier PRIMARY KEY REFERENCES thumbnailer.documents ON DELETE CASCADE,
  etag text NOT NULL,
  width smallint NOT NULL,
  height smallint NOT NULL,
  pages integer,
  placeholder text NOT NULL,
  renderer_version integer NOT NULL,
  rendered_at timestamptz NOT NULL DEFAULT now(),
  webp bytea NOT NULL
);
ALTER TABLE thumbnailer.thumbnails ALTER webp SET STORAGE EXTERNAL;

CREATE TABLE thumbnailer.grants (
  document_id thumbnailer.identifier REFERENCES thumbnailer.documents ON DELETE CASCADE,
  subject thumbnailer.identifier,
  PRIMARY KEY (document_id, subject)
);

CREATE VIEW thumbnailer.status AS
SELECT id, state, error_code, error_message, owner, name, source_key, source_version, format,
  attempts, document_id IS NOT NULL AS has_thumbnail, width, height, pages, placeholder, etag,
  created_at, updated_at, rendered_at
FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id;


-- Helpers. They run with their caller's rights, so granting them gives an application nothing.

CREATE FUNCTION thumbnailer._announce(id text, state text) RETURNS void LANGUAGE sql AS $$
  SELECT pg_notify('thumbnailer', json_build_object('id', id, 'state', state)::text)
$$;

CREATE FUNCTION thumbnailer._cancel_job(job_id uuid) RETURNS void LANGUAGE plpgsql STRICT AS $$
BEGIN
  EXECUTE format($sql$
    UPDATE %I.job SET state = 'cancelled', completed_on = now()
    WHERE name = 'thumbnail-render' AND id = $1 AND state < 'completed'
  $sql$, (SELECT queue_schema FROM thumbnailer.installation)) USING job_id;
END $$;

-- Gives each of these locked documents a new job, as pg-boss's `send` would.
CREATE FUNCTION thumbnailer._queue(ids text[], priority integer, start_after timestamptz DEFAULT NULL)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  queue_schema text := (SELECT queue_schema FROM thumbnailer.installation);
  queued integer;
BEGIN
  EXECUTE format($sql$
    WITH document AS (
      UPDATE thumbnailer.documents
      SET state = 'queued', job_id = gen_random_uuid(), attempts = 0,
          error_code = NULL, error_message = NULL, updated_at = now()
      WHERE id = ANY ($1)
      RETURNING id, job_id, position)
    INSERT INTO %1$I.job (
      id, name, data, singleton_key, priority, created_on, start_after, keep_until, policy,
      retry_limit, retry_delay, retry_backoff, retry_delay_max, expire_seconds, deletion_seconds,
      heartbeat_seconds, dead_letter)
    SELECT job_id, name, jsonb_build_object('documentId', id), id, $2, clock_timestamp(), $3,
      greatest($3, now()) + retention_seconds * interval '1s', policy,
      retry_limit, retry_delay, retry_backoff, retry_delay_max, expire_seconds, deletion_seconds,
      heartbeat_seconds, dead_letter
    FROM document, %1$I.queue WHERE name = 'thumbnail-render'
    ORDER BY position
  $sql$, queue_schema) USING ids, coalesce(priority, 0), coalesce(start_after, now());
  GET DIAGNOSTICS queued = ROW_COUNT;
  IF queued < cardinality(ids) THEN
    RAISE 'pg-boss has no thumbnail-render queue' USING HINT = 'Run `thumbnailer migrate`.';
  END IF;
  IF queued > 0 THEN
    PERFORM pg_notify(
      'pgboss_' || left(encode(sha224(convert_to(queue_schema, 'UTF8')), 'hex'), 24),
      'thumbnail-render');
  END IF;
  RETURN queued;
END $$;

-- Stores and locks a document. It is left `pending` if it needs a job. Returns whether it changed.
CREATE FUNCTION thumbnailer._store(
  id text, owner text, name text, content bytea, source_key text, source_version text)
RETURNS boolean LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
  hash bytea := sha256(_store.content);
  old thumbnailer.documents;
  is_new_content boolean;
  needs_job boolean;
BEGIN
  IF num_nonnulls(_store.content, _store.source_key) <> 1 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'pass either content or source_key';
  END IF;
  LOOP
    SELECT * INTO old FROM thumbnailer.documents WHERE id = _store.id FOR UPDATE;
    EXIT WHEN FOUND;
    INSERT INTO thumbnailer.documents (id, owner, name, content_hash, source_key, source_version)
    VALUES (_store.id, _store.owner, coalesce(_store.name, ''), hash, _store.source_key,
            _store.source_version)
    ON CONFLICT (id) DO NOTHING;
    IF FOUND THEN
      INSERT INTO thumbnailer.grants VALUES (_store.id, _store.owner);
      INSERT INTO thumbnailer.originals SELECT _store.id, _store.content WHERE hash IS NOT NULL;
      RETURN true;
    END IF;
  END LOOP;

  _store.name := coalesce(_store.name, old.name);
  is_new_content := (hash = old.content_hash
    OR (_store.source_key = old.source_key AND _store.source_version = old.source_version)) IS NOT TRUE;
  -- The extension decides how text is shown, so a new one calls for a new picture.
  needs_job := is_new_content OR old.state = 'failed' OR (
    old.state IN ('processing', 'ready') AND coalesce(old.format, 'text') IN ('text', 'csv')
    AND lower(substring(_store.name FROM '\.[^.]*$'))
      IS DISTINCT FROM lower(substring(old.name FROM '\.[^.]*$')));

  IF _store.owner IS DISTINCT FROM old.owner OR _store.name <> old.name THEN
    UPDATE thumbnailer.documents SET owner = _store.owner, name = _store.name, updated_at = now()
    WHERE id = _store.id;
  ELSIF NOT needs_job THEN
    RETURN false;
  END IF;
  IF _store.owner <> old.owner THEN
    DELETE FROM thumbnailer.grants WHERE document_id = _store.id AND subject = old.owner;
    INSERT INTO thumbnailer.grants VALUES (_store.id, _store.owner) ON CONFLICT DO NOTHING;
  END IF;
  IF is_new_content THEN
    -- The old thumbnail may show what the new content redacts.
    DELETE FROM thumbnailer.thumbnails WHERE document_id = _store.id;
    DELETE FROM thumbnailer.originals WHERE document_id = _store.id;
    INSERT INTO thumbnailer.originals SELECT _store.id, _store.content WHERE hash IS NOT NULL;
    UPDATE thumbnailer.documents
    SET version = DEFAULT, content_at = now(), format = NULL, content_hash = hash,
        source_key = _store.source_key, source_version = _store.source_version
    WHERE id = _store.id;
  END IF;
  IF needs_job THEN
    UPDATE thumbnailer.documents
    SET state = 'pending', job_id = NULL, attempts = 0, error_code = NULL, error_message = NULL,
        updated_at = now()
    WHERE id = _store.id;
    PERFORM thumbnailer._cancel_job(old.job_id);
  END IF;
  RETURN true;
END $$;


-- The public functions. docs/sql.md describes them. Scans are off because a session keeps its
-- plans, and one made for an empty table would make a bulk load quadratic. JIT is off because a scan
-- that cannot be avoided then looks costly enough to compile.

CREATE FUNCTION thumbnailer.register(
  id text, owner text, name text, content bytea DEFAULT NULL,
  source_key text DEFAULT NULL, source_version text DEFAULT NULL)
RETURNS boolean LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
  SELECT thumbnailer._store(id, owner, name, content, source_key, source_version)
$$;

CREATE FUNCTION thumbnailer.submit(
  id text, owner text, name text, content bytea DEFAULT NULL,
  source_key text DEFAULT NULL, source_version text DEFAULT NULL,
  start_after timestamptz DEFAULT NULL, priority integer DEFAULT 0)
RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
DECLARE
  changed boolean := thumbnailer._store(id, owner, name, content, source_key, source_version);
BEGIN
  IF (SELECT state FROM thumbnailer.documents d WHERE d.id = submit.id) <> 'pending' THEN
    RETURN changed;
  END IF;
  RETURN thumbnailer._queue(ARRAY[id], priority, start_after) > 0;
END $$;

CREATE FUNCTION thumbnailer.enqueue_pending("limit" integer DEFAULT 1000)
RETURNS integer LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
  SELECT thumbnailer._queue(ARRAY(
    SELECT id::text FROM thumbnailer.documents WHERE state = 'pending'
    ORDER BY position LIMIT "limit" FOR UPDATE SKIP LOCKED), priority => -10)
$$;

CREATE FUNCTION thumbnailer.retry(id text) RETURNS boolean LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
  SELECT thumbnailer._queue(ARRAY(
    SELECT d.id::text FROM thumbnailer.documents d
    WHERE d.id = retry.id AND state IN ('pending', 'ready', 'failed') FOR UPDATE), priority => 0) > 0
$$;

CREATE FUNCTION thumbnailer.remove(id text) RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
DECLARE
  job uuid;
BEGIN
  DELETE FROM thumbnailer.documents d WHERE d.id = remove.id RETURNING job_id INTO job;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM thumbnailer._cancel_job(job), thumbnailer._announce(id, 'removed');
  RETURN true;
END $$;

-- These two lock the document, as publication does: whichever commits first is seen by the other.
CREATE FUNCTION thumbnailer.grant_view(id text, subject text) RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
BEGIN
  PERFORM FROM thumbnailer.documents d WHERE d.id = grant_view.id FOR SHARE;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  INSERT INTO thumbnailer.grants VALUES (id, subject) ON CONFLICT DO NOTHING;
  RETURN true;
END $$;

CREATE FUNCTION thumbnailer.revoke_view(id text, subject text) RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
BEGIN
  PERFORM FROM thumbnailer.documents d WHERE d.id = revoke_view.id FOR SHARE;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  DELETE FROM thumbnailer.grants g WHERE document_id = id AND g.subject = revoke_view.subject;
  RETURN true;
END $$;

CREATE FUNCTION thumbnailer.thumbnail(id text) RETURNS bytea LANGUAGE sql STABLE
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT webp FROM thumbnailer.thumbnails WHERE document_id = id
$$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA thumbnailer FROM PUBLIC;
