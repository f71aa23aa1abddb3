-- The public functions, which docs/sql.md describes. Sequential scans are off because a session
-- caches its plans, and a plan made for an empty table would make a bulk load quadratic. JIT is off
-- because an unavoidable scan then looks costly enough to compile.

-- `content` appears only in plain expressions, because planning a query that named it would copy
-- it.
CREATE OR REPLACE FUNCTION thumbnailer.register(
  id text, owner text, name text, content bytea DEFAULT NULL,
  source_key text DEFAULT NULL, source_version text DEFAULT NULL, tenant text DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
DECLARE
  piece_bytes CONSTANT integer := 1048576;
  piece bytea;
  outcome text := thumbnailer._store(
    id, owner, name, sha256(content), source_key, source_version, tenant);
BEGIN
  PERFORM FROM thumbnailer.original_pieces WHERE document_id = id LIMIT 1;
  IF content IS NOT NULL AND NOT FOUND THEN
    IF pg_column_size(content) < octet_length(content) THEN
      content := substring(content FROM 1);  -- Decompress it once, and not again for each piece.
    END IF;
    FOR place IN 0 .. greatest(octet_length(content) - 1, 0) BY piece_bytes LOOP
      piece := substring(content FROM place + 1 FOR piece_bytes);
      INSERT INTO thumbnailer.original_pieces (document_id, start, content) VALUES (id, place, piece);
    END LOOP;
  END IF;
  RETURN outcome <> 'unchanged';
END $$;

CREATE OR REPLACE FUNCTION thumbnailer.submit(
  id text, owner text, name text, content bytea DEFAULT NULL,
  source_key text DEFAULT NULL, source_version text DEFAULT NULL,
  start_after timestamptz DEFAULT NULL, priority integer DEFAULT 0, tenant text DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
DECLARE
  changed boolean := thumbnailer.register(
    id, owner, name, content, source_key, source_version, tenant);
  is_queued boolean := thumbnailer._queue_or_move(id, priority, start_after);
BEGIN
  RETURN is_queued OR changed;
END $$;

CREATE OR REPLACE FUNCTION thumbnailer.update(
  id text, name text DEFAULT NULL, owner text DEFAULT NULL, tenant text DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
DECLARE
  old thumbnailer.documents;
BEGIN
  SELECT * INTO old FROM thumbnailer.documents d WHERE d.id = $1 FOR UPDATE;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM thumbnailer._set_tenant(id, tenant);
  PERFORM thumbnailer._relabel_and_queue(old, coalesce(name, old.name), coalesce(owner, old.owner));
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION thumbnailer.disown(id text) RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
DECLARE
  old thumbnailer.documents;
BEGIN
  SELECT * INTO old FROM thumbnailer.documents d WHERE d.id = $1 FOR UPDATE;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM thumbnailer._relabel_and_queue(old, old.name, NULL);
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION thumbnailer.enqueue_pending("limit" integer DEFAULT 1000)
RETURNS integer LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
  SELECT thumbnailer._queue(ARRAY(
    SELECT id::text FROM thumbnailer.documents WHERE state = 'pending'
    ORDER BY position LIMIT "limit" FOR UPDATE SKIP LOCKED), priority => -10)
$$;

CREATE OR REPLACE FUNCTION thumbnailer.retry(id text) RETURNS boolean LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
  SELECT coalesce(thumbnailer._retry(id) <> 'under way', false)
$$;

CREATE OR REPLACE FUNCTION thumbnailer.remove(id text) RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
DECLARE
  job uuid;
BEGIN
  DELETE FROM thumbnailer.documents d WHERE d.id = remove.id RETURNING job_id INTO job;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM thumbnailer._cancel_job(job), thumbnailer._forget_pages(ARRAY[id]),
    thumbnailer._announce(id, 'removed');
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION thumbnailer.remove_owned(owner text, "limit" integer DEFAULT 100)
RETURNS integer LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '15s' SET jit = off AS $$
  SELECT thumbnailer._remove_owned(owner, "limit")
$$;

CREATE OR REPLACE FUNCTION thumbnailer.remove_tenant(tenant text, "limit" integer DEFAULT 100)
RETURNS integer LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '15s' SET jit = off AS $$
  SELECT thumbnailer._remove_owned(tenant, "limit", is_tenant => true)
$$;

CREATE OR REPLACE FUNCTION thumbnailer.revoke_all(subject text, "limit" integer DEFAULT 100)
RETURNS integer LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '15s' SET jit = off AS $$
  SELECT thumbnailer._revoke_all(subject, "limit")
$$;

CREATE OR REPLACE FUNCTION thumbnailer.grant_view(id text, subject text)
RETURNS boolean LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
  SELECT thumbnailer._grant(id, subject)
$$;

CREATE OR REPLACE FUNCTION thumbnailer.revoke_view(id text, subject text)
RETURNS boolean LANGUAGE sql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '15s' SET enable_seqscan = off SET jit = off AS $$
  SELECT thumbnailer._set_grant(id, subject, false)
$$;

CREATE OR REPLACE FUNCTION thumbnailer.thumbnail(id text) RETURNS bytea LANGUAGE sql STABLE
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT webp FROM thumbnailer.thumbnails WHERE document_id = id
$$;

CREATE OR REPLACE FUNCTION thumbnailer.thumbnail(id text, size integer) RETURNS bytea
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT webp FROM thumbnailer._picture(id, size)
$$;

-- PostgreSQL lets any role listen on any channel, so the name is the secret.
CREATE OR REPLACE FUNCTION thumbnailer.channel() RETURNS text LANGUAGE sql STABLE
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT channel FROM thumbnailer.installation
$$;
