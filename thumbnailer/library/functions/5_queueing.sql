-- A document's way through the queue.

-- Gives each of these locked documents a new job. Whatever calls for a new thumbnail calls for
-- new pages too.
CREATE OR REPLACE FUNCTION thumbnailer._queue(
  ids text[], priority integer, start_after timestamptz DEFAULT NULL)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  job_ids uuid[];
  tenants text[];
BEGIN
  PERFORM thumbnailer._forget_pages(ids);
  WITH document AS (
    UPDATE thumbnailer.documents
    SET state = 'queued', job_id = gen_random_uuid(), attempts = 0, asked_by = NULL,
        error_code = NULL, error_message = NULL, missing_since = NULL, updated_at = now()
    WHERE id = ANY (ids)
    RETURNING id, job_id, position, coalesce(tenant, owner) AS tenant)
  SELECT array_agg(job_id), array_agg(id), array_agg(tenant) INTO job_ids, ids, tenants
  FROM (SELECT * FROM document ORDER BY position) in_order;
  RETURN thumbnailer._send('thumbnail-render', job_ids, ids, tenants, priority, start_after);
END $$;

-- Queues those of these locked documents that are pending, and returns whether there were any. Each
-- is looked up by its id, so that no plan scans all the pending documents.
CREATE OR REPLACE FUNCTION thumbnailer._queue_if_pending(
  ids text[], priority integer, start_after timestamptz)
RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
  ids := ARRAY(
    SELECT each_id FROM unnest(ids) each_id
    WHERE (SELECT state FROM thumbnailer.documents WHERE id = each_id) = 'pending');
  IF ids = '{}' THEN
    RETURN false;
  END IF;
  RETURN thumbnailer._queue(ids, priority, start_after) > 0;
END $$;

-- Raises these jobs to at least this priority, if they are waiting, and returns how many moved.
-- `is_first` also puts them ahead of their tenant's other jobs. A job that leaves a backfill counts
-- its wait from now, or it would look like an upload that we had neglected.
CREATE OR REPLACE FUNCTION thumbnailer._move_ahead(
  job_ids uuid[], priority integer, is_first boolean DEFAULT false,
  ends_delay boolean DEFAULT false, skips_locked boolean DEFAULT false)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  moved integer;
BEGIN
  EXECUTE format($sql$
    UPDATE %1$I.job
    SET priority = greatest(priority, $2),
        group_tier = CASE WHEN $3 THEN 'first' ELSE group_tier END,
        start_after = CASE WHEN start_after > now() AND NOT $4 THEN start_after
          WHEN start_after > now() OR priority < 0 THEN now() ELSE start_after END
    WHERE name = 'thumbnail-render' AND id = ANY (ARRAY(
      SELECT job.id FROM unnest($1) job_id, LATERAL (
        SELECT id FROM %1$I.job
        WHERE name = 'thumbnail-render' AND id = job_id AND state < 'active'
          AND (priority < $2 OR $3 AND group_tier IS DISTINCT FROM 'first'
            OR $4 AND start_after > now())
        FOR UPDATE %2$s) job))
  $sql$, (SELECT queue_schema FROM thumbnailer.installation),
    CASE WHEN skips_locked THEN 'SKIP LOCKED' END)
  USING job_ids, priority, is_first, ends_delay;
  GET DIAGNOSTICS moved = ROW_COUNT;
  IF moved > 0 THEN
    PERFORM thumbnailer._wake_workers('thumbnail-render');
  END IF;
  RETURN moved;
END $$;

-- Gives a locked document a job if it is pending, or else raises its waiting job to this priority.
-- Returns whether it did either.
CREATE OR REPLACE FUNCTION thumbnailer._queue_or_move(
  id text, priority integer, start_after timestamptz)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  document thumbnailer.documents;
BEGIN
  SELECT * INTO document FROM thumbnailer.documents d WHERE d.id = _queue_or_move.id;
  RETURN CASE document.state
    WHEN 'pending' THEN thumbnailer._queue(ARRAY[id], priority, start_after) > 0
    WHEN 'queued' THEN thumbnailer._move_ahead(ARRAY[document.job_id], coalesce(priority, 0)) > 0
    ELSE false END;
END $$;

-- Makes the present job of each of these locked documents a job for this viewer.
CREATE OR REPLACE FUNCTION thumbnailer._ask_as(viewer text, ids text[]) RETURNS void LANGUAGE sql AS $$
  UPDATE thumbnailer.documents SET asked_by = viewer WHERE id = ANY (ids) AND owner IS DISTINCT FROM viewer
$$;

-- A viewer, who may see these documents, is waiting for their thumbnails. So their jobs are now for
-- that viewer, and go to the front of their tenants' uploads. A document with no job is given one,
-- unless the application has sent one itself that is still delayed. This waits for no lock, and
-- returns the documents that it queued.
CREATE OR REPLACE FUNCTION thumbnailer._demand(ids text[], viewer text DEFAULT NULL)
RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  document record;
  pending text[] := '{}';
  queued text[] := '{}';
  taken_over text[] := '{}';
  refused_jobs uuid[] := '{}';
BEGIN
  FOR document IN
    SELECT found.* FROM unnest(ids) asked, LATERAL (
      SELECT id::text, state, job_id, error_code = 'forbidden' AS is_refused FROM thumbnailer.documents
      WHERE id = asked AND CASE state
        WHEN 'pending' THEN true
        WHEN 'failed' THEN error_code = 'forbidden'
        WHEN 'ready' THEN false
        ELSE asked_by IS NULL AND owner <> viewer END
      FOR UPDATE SKIP LOCKED) found
  LOOP
    IF document.state = 'pending' THEN
      pending := pending || document.id;
    ELSIF document.state = 'failed' THEN
      queued := queued || document.id;
    ELSE
      taken_over := taken_over || document.id;
      refused_jobs := refused_jobs || CASE WHEN document.is_refused THEN document.job_id END;
    END IF;
  END LOOP;
  IF pending <> '{}' THEN
    EXECUTE format($sql$
      SELECT $2 || ARRAY(SELECT unnest($1) EXCEPT
        SELECT data ->> 'documentId' FROM %I.job
        WHERE name = 'thumbnail-render' AND state < 'active' AND NOT blocked
          AND start_after > now() AND data ->> 'documentId' = ANY ($1))
    $sql$, (SELECT queue_schema FROM thumbnailer.installation)) INTO queued USING pending, queued;
  END IF;
  IF queued || taken_over <> '{}' THEN
    PERFORM thumbnailer._queue(queued, 0), thumbnailer._ask_as(viewer, queued || taken_over),
      thumbnailer._move_ahead(refused_jobs, 0, ends_delay => true, skips_locked => true);
  END IF;
  PERFORM thumbnailer._move_ahead(ARRAY(SELECT job_id FROM thumbnailer.documents WHERE id = ANY (ids)),
    priority => 0, is_first => true, skips_locked => true);
  RETURN queued;
END $$;

-- A viewer has seen what an earlier release made of these documents, so they are queued again for
-- that viewer. This waits for no lock, and returns the documents that it queued.
CREATE OR REPLACE FUNCTION thumbnailer._refresh(ids text[], viewer text, priority integer)
RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
  ids := ARRAY(
    SELECT found.id FROM unnest(ids) asked, LATERAL (
      SELECT id::text FROM thumbnailer.documents WHERE id = asked AND state IN ('ready', 'failed')
      FOR UPDATE SKIP LOCKED) found);
  PERFORM thumbnailer._queue(ids, priority), thumbnailer._ask_as(viewer, ids);
  RETURN ids;
END $$;

-- Returns `queued`, `moved ahead`, `under way`, or null if there is no such document.
CREATE OR REPLACE FUNCTION thumbnailer._retry(id text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  document thumbnailer.documents;
BEGIN
  SELECT * INTO document FROM thumbnailer.documents d WHERE d.id = _retry.id FOR UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  ELSIF document.state IN ('pending', 'ready', 'failed') THEN
    PERFORM thumbnailer._queue(ARRAY[id], priority => 0);
    RETURN 'queued';
  END IF;
  RETURN CASE thumbnailer._move_ahead(ARRAY[document.job_id], 0, is_first => true, ends_delay => true)
    WHEN 0 THEN 'under way' ELSE 'moved ahead' END;
END $$;

-- Moves a locked document's waiting job into its present tenant's line.
CREATE OR REPLACE FUNCTION thumbnailer._regroup(id text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($sql$
    UPDATE %I.job SET group_id = coalesce(tenant, owner) FROM thumbnailer.documents document
    WHERE document.id = $1 AND job.name = 'thumbnail-render' AND job.id = job_id
      AND job.state < 'active' AND group_id IS DISTINCT FROM coalesce(tenant, owner)
  $sql$, (SELECT queue_schema FROM thumbnailer.installation)) USING id;
END $$;

-- Sets a locked document's tenant, unless none is given. Returns whether that changed it.
CREATE OR REPLACE FUNCTION thumbnailer._set_tenant(id text, tenant text)
RETURNS boolean LANGUAGE plpgsql STRICT AS $$
DECLARE
  job uuid;
BEGIN
  PERFORM thumbnailer._check_length('tenant', tenant, 1, 255);
  UPDATE thumbnailer.documents d SET tenant = _set_tenant.tenant, updated_at = now()
  WHERE d.id = _set_tenant.id AND d.tenant IS DISTINCT FROM _set_tenant.tenant
  RETURNING job_id INTO job;
  IF NOT FOUND THEN
    RETURN false;
  ELSIF job IS NOT NULL THEN
    PERFORM thumbnailer._regroup(id);
  END IF;
  RETURN true;
END $$;

-- Deletes a locked document's thumbnail, and with it the previews and the pages.
CREATE OR REPLACE FUNCTION thumbnailer._withdraw(id text) RETURNS void LANGUAGE sql AS $$
  DELETE FROM thumbnailer.thumbnails WHERE document_id = id;
  SELECT thumbnailer._forget_pages(ARRAY[id])
$$;

-- Marks a locked document as failed, with this reason, and cancels its job.
CREATE OR REPLACE FUNCTION thumbnailer._fail(
  id text, code text, message text, format text DEFAULT NULL, cause text DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  job uuid;
BEGIN
  UPDATE thumbnailer.documents d
  SET state = 'failed', error_code = code, error_message = message, error_cause = cause,
      asked_by = NULL, format = coalesce(_fail.format, d.format), updated_at = now()
  WHERE d.id = _fail.id RETURNING job_id INTO job;
  PERFORM thumbnailer._cancel_job(job), thumbnailer._announce(id, 'failed');
END $$;
