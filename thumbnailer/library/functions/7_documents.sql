-- Adds, changes and removes documents.

-- A version is only ever compared, so a hash can stand for one that is too long to keep.
CREATE OR REPLACE FUNCTION thumbnailer._short_version(version text)
RETURNS text LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN char_length(version) <= 1024 THEN version
    ELSE encode(sha256(convert_to(version, 'UTF8')), 'hex') END
$$;

CREATE OR REPLACE FUNCTION thumbnailer._check_owner(owner text, tenant text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF owner IS NULL AND tenant IS NULL THEN
    RAISE check_violation USING MESSAGE = 'a document with no owner must have a tenant';
  END IF;
  PERFORM thumbnailer._check_length('owner', owner, 1, 255),
    thumbnailer._check_length('tenant', tenant, 1, 255);
END $$;

-- Sets a locked document's name and owner. Returns whether the change calls for a new job.
CREATE OR REPLACE FUNCTION thumbnailer._relabel(old thumbnailer.documents, name text, owner text)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF (name, owner) IS NOT DISTINCT FROM (old.name, old.owner) THEN
    RETURN false;
  END IF;
  PERFORM thumbnailer._check_length('name', name, 0, 1024),
    thumbnailer._check_owner(owner, (SELECT tenant FROM thumbnailer.documents WHERE id = old.id));
  UPDATE thumbnailer.documents d
  SET name = _relabel.name, owner = _relabel.owner, updated_at = now() WHERE d.id = old.id;
  IF owner IS DISTINCT FROM old.owner THEN
    PERFORM thumbnailer._set_grant(old.id, old.owner, false), thumbnailer._regroup(old.id);
    PERFORM thumbnailer._set_grant(old.id, owner, true) WHERE owner IS NOT NULL;
    IF thumbnailer._may_be_forbidden(old) THEN
      RETURN true;
    END IF;
  END IF;
  -- With a new extension, the file may get another image, or an image where it had none. The list
  -- only saves work for formats that their content alone decides, so a new format need not be in it.
  RETURN old.state IN ('processing', 'ready', 'failed')
    AND coalesce(old.format, '') NOT IN (
      '3mf', 'audio', 'avif', 'bmp', 'cdr', 'doc', 'docx', 'emf', 'eps', 'epub', 'gif', 'heic',
      'ico', 'indd', 'iwork', 'jp2', 'jpeg', 'jxl', 'odf', 'paint', 'pdf', 'png', 'ppt', 'pptx',
      'psd', 'pub', 'rtf', 'sketch', 'svg', 'video', 'visio', 'webp', 'wmf', 'xls', 'xlsb',
      'xlsx', 'xmind', 'xps')
    AND lower(substring(name FROM '\.[^.]*$'))
      IS DISTINCT FROM lower(substring(old.name FROM '\.[^.]*$'));
END $$;

CREATE OR REPLACE FUNCTION thumbnailer._make_pending(old thumbnailer.documents)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE thumbnailer.documents
  SET state = 'pending', job_id = NULL, attempts = 0, error_code = NULL, error_message = NULL,
      asked_by = NULL, missing_since = NULL, updated_at = now()
  WHERE id = old.id;
  PERFORM thumbnailer._cancel_job(old.job_id);
END $$;

-- Stores and locks a document, and leaves it `pending` if it needs a job. Returns `created`,
-- `changed` or `unchanged`. If the document then has a hash but no pieces, the caller must write
-- the pieces.
CREATE OR REPLACE FUNCTION thumbnailer._store(
  id text, owner text, name text, hash bytea, source_key text, source_version text,
  tenant text DEFAULT NULL)
RETURNS text LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
  old thumbnailer.documents;
  is_new_content boolean;
  is_moved boolean;
  needs_job boolean;
BEGIN
  IF num_nonnulls(hash, _store.source_key) <> 1 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'pass either content or source_key';
  END IF;
  PERFORM thumbnailer._check_length('id', coalesce(id, ''), 1, 255),
    thumbnailer._check_length('name', name, 0, 1024),
    thumbnailer._check_length('source_key', source_key, 1, 1024);
  _store.source_version := thumbnailer._short_version(_store.source_version);
  LOOP
    SELECT * INTO old FROM thumbnailer.documents WHERE id = _store.id FOR UPDATE;
    EXIT WHEN FOUND;
    PERFORM thumbnailer._check_owner(_store.owner, _store.tenant);
    INSERT INTO thumbnailer.documents (
      id, owner, name, content_hash, source_key, source_version, tenant)
    VALUES (_store.id, _store.owner, coalesce(_store.name, ''), hash, _store.source_key,
            _store.source_version, _store.tenant)
    ON CONFLICT (id) DO NOTHING;
    IF FOUND THEN
      PERFORM thumbnailer._set_grant(_store.id, _store.owner, true) WHERE _store.owner IS NOT NULL;
      RETURN 'created';
    END IF;
  END LOOP;

  _store.name := coalesce(_store.name, old.name);
  is_new_content := (hash = old.content_hash
    OR (_store.source_key = old.source_key AND _store.source_version = old.source_version)) IS NOT TRUE;
  is_moved := thumbnailer._set_tenant(_store.id, _store.tenant) IS TRUE;
  needs_job := thumbnailer._relabel(old, _store.name, _store.owner);
  needs_job := needs_job OR is_new_content OR old.state = 'failed';
  IF NOT (needs_job OR is_moved)
    AND (_store.name, _store.owner) IS NOT DISTINCT FROM (old.name, old.owner) THEN
    RETURN 'unchanged';
  END IF;
  IF is_new_content THEN
    -- The old thumbnail may show what the new content redacts.
    PERFORM thumbnailer._withdraw(_store.id);
    DELETE FROM thumbnailer.original_pieces WHERE document_id = _store.id;
    UPDATE thumbnailer.documents
    SET version = DEFAULT, content_at = now(), format = NULL, content_hash = hash,
        source_key = _store.source_key, source_version = _store.source_version
    WHERE id = _store.id;
  END IF;
  IF needs_job THEN
    PERFORM thumbnailer._make_pending(old);
  END IF;
  RETURN 'changed';
END $$;

-- Removes a batch of an owner's documents, or else of a tenant's. Like `_revoke_all`, it skips locked
-- documents until only those are left, and then waits for the locks. So a result of 0 means that none
-- is left. Bitmap scans are off because one would list all of those documents for each batch.
CREATE OR REPLACE FUNCTION thumbnailer._remove_owned(
  subject text, most integer, is_tenant boolean DEFAULT false)
RETURNS integer LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
  batch CONSTANT text := format(
    'SELECT ARRAY(SELECT id FROM thumbnailer.documents WHERE %s = $1 LIMIT $2 FOR UPDATE %%s)',
    CASE WHEN is_tenant THEN 'coalesce(tenant, owner)' ELSE 'owner' END);
  ids text[];
BEGIN
  EXECUTE format(batch, 'SKIP LOCKED') INTO ids USING subject, most;
  IF ids = '{}' THEN
    EXECUTE format(batch, '') INTO ids USING subject, least(most, 1);
  END IF;
  PERFORM thumbnailer.remove(id) FROM unnest(ids) id;
  RETURN cardinality(ids);
END $$;

-- Gives a locked document this name and owner, and queues it if that calls for a new thumbnail.
CREATE OR REPLACE FUNCTION thumbnailer._relabel_and_queue(
  document thumbnailer.documents, name text, owner text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF thumbnailer._relabel(document, name, owner) THEN
    PERFORM thumbnailer._make_pending(document);
    PERFORM thumbnailer._queue(ARRAY[document.id::text], priority => 0);
  END IF;
END $$;
