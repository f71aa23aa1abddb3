-- Who may view a document, when access is by grants.

-- This locks the document, as publication does, so whichever of the two commits first is seen by
-- the other.
CREATE OR REPLACE FUNCTION thumbnailer._set_grant(id text, subject text, is_granted boolean)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  place bigint;
BEGIN
  SELECT position INTO place FROM thumbnailer.documents d WHERE d.id = _set_grant.id FOR SHARE;
  IF NOT FOUND THEN
    RETURN false;
  ELSIF is_granted THEN
    PERFORM thumbnailer._check_length('subject', coalesce(subject, ''), 1, 255);
    INSERT INTO thumbnailer.grants VALUES (id, subject, place) ON CONFLICT DO NOTHING;
  ELSE
    DELETE FROM thumbnailer.grants g WHERE document_id = id AND g.subject = _set_grant.subject;
  END IF;
  RETURN true;
END $$;

-- A job that is under way may have been refused already, without having said so yet.
CREATE OR REPLACE FUNCTION thumbnailer._may_be_forbidden(document thumbnailer.documents)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT document.error_code IS NOT DISTINCT FROM 'forbidden' OR document.state = 'processing'
$$;

-- Adds a grant. If it gives the owner the access that a job lacked, the document gets a new job.
CREATE OR REPLACE FUNCTION thumbnailer._grant(id text, subject text)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  old thumbnailer.documents;
BEGIN
  SELECT * INTO old FROM thumbnailer.documents d
  WHERE d.id = _grant.id AND d.owner = _grant.subject AND NOT EXISTS (
    SELECT FROM thumbnailer.grants g WHERE g.document_id = d.id AND g.subject = d.owner)
  FOR UPDATE OF d;
  IF FOUND AND thumbnailer._may_be_forbidden(old) THEN
    PERFORM thumbnailer._make_pending(old);
    PERFORM thumbnailer._queue(ARRAY[id], priority => 0);
  END IF;
  RETURN thumbnailer._set_grant(id, subject, true);
END $$;

-- The condition on document_position lets the planner use the partial index grants_by_subject.
CREATE OR REPLACE FUNCTION thumbnailer._revoke_all(holder text, most integer)
RETURNS integer LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off AS $$
DECLARE
  ids text[] := ARRAY(
    SELECT document_id FROM thumbnailer.grants WHERE subject = holder AND document_position > 0
      AND NOT thumbnailer._is_locked(document_id)
    ORDER BY document_position LIMIT most);
BEGIN
  IF ids = '{}' THEN
    ids := ARRAY(
      SELECT document_id FROM thumbnailer.grants WHERE subject = holder AND document_position > 0
      ORDER BY document_position LIMIT least(most, 1));
  END IF;
  PERFORM thumbnailer._set_grant(id, holder, false) FROM unnest(ids) id;
  PERFORM thumbnailer._drop_requests(ARRAY(
    SELECT job_id FROM thumbnailer.page_requests WHERE subject = holder));
  UPDATE thumbnailer.documents SET asked_by = NULL WHERE id = ANY (ids) AND asked_by = holder;
  RETURN cardinality(ids);
END $$;
