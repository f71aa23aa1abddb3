-- Originals in pieces, a private channel, and indexes for listing. functions.sql follows.

-- All at once and in the functions' own order, so that waiting for one cannot undo long work.
LOCK thumbnailer.documents, thumbnailer.grants, thumbnailer.thumbnails, thumbnailer.originals,
  thumbnailer.installation, thumbnailer.status;

DROP FUNCTION thumbnailer._store;

ALTER TABLE thumbnailer.installation
  ADD channel text NOT NULL DEFAULT 'thumbnailer_' || replace(gen_random_uuid()::text, '-', ''),
  ADD functions_digest text;

-- `start` is a piece's place in its file. An empty file is one empty piece.
ALTER TABLE thumbnailer.originals RENAME TO original_pieces;
ALTER TABLE thumbnailer.original_pieces
  ADD start bigint NOT NULL DEFAULT 0,
  DROP CONSTRAINT originals_pkey,
  ADD PRIMARY KEY (document_id, start);

-- pg_dump fails on a value of about 512 MiB. Those far below that need not be written again.
INSERT INTO thumbnailer.original_pieces (document_id, start, content)
SELECT document_id, place, substring(content FROM place + 1 FOR 1048576)
FROM thumbnailer.original_pieces, generate_series(1048576, octet_length(content) - 1, 1048576) place
WHERE octet_length(content) > 64 * 1048576;
UPDATE thumbnailer.original_pieces SET content = substring(content FOR 1048576)
WHERE octet_length(content) > 64 * 1048576;

UPDATE thumbnailer.documents
SET source_version = encode(sha256(convert_to(source_version, 'UTF8')), 'hex')
WHERE char_length(source_version) > 1024;

DELETE FROM thumbnailer.thumbnails USING thumbnailer.documents
WHERE document_id = id AND state = 'failed' AND error_code = 'source_missing';

-- A copy of the document's, which never changes: a subject's documents can then be read in order.
ALTER TABLE thumbnailer.grants ADD document_position bigint;
UPDATE thumbnailer.grants SET document_position = position
FROM thumbnailer.documents WHERE document_id = id;
ALTER TABLE thumbnailer.grants ALTER document_position SET NOT NULL;
-- The condition always holds. It keeps the index from queries that do not repeat it: a check of one
-- grant could otherwise be planned to read all that its subject has.
CREATE INDEX grants_by_subject ON thumbnailer.grants (subject, document_position)
  WHERE document_position > 0;

CREATE INDEX documents_in_store ON thumbnailer.documents (position) WHERE source_key IS NOT NULL;
CREATE INDEX documents_waiting_with_content ON thumbnailer.documents (position)
  WHERE source_key IS NULL AND state IN ('pending', 'queued', 'processing');

ALTER TABLE thumbnailer.thumbnails ADD incomplete boolean NOT NULL DEFAULT false;
-- The version of the renderer that last refused it.
ALTER TABLE thumbnailer.documents ADD refused_version integer NOT NULL DEFAULT 1;
