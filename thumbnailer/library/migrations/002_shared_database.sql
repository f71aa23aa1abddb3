-- Originals in pieces, a private channel, previews, and indexes for listing and search.
-- functions.sql follows.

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

CREATE INDEX documents_by_owner ON thumbnailer.documents (owner, position);

-- The sizes that were asked for. A small picture is not enlarged, so it may have fewer previews.
ALTER TABLE thumbnailer.thumbnails ADD preview_sizes smallint[] NOT NULL DEFAULT '{}';
-- They belong to the thumbnail, so whatever withdraws it withdraws them.
CREATE TABLE thumbnailer.previews (
  document_id thumbnailer.identifier REFERENCES thumbnailer.thumbnails ON DELETE CASCADE,
  size smallint GENERATED ALWAYS AS (greatest(width, height)) STORED,
  width smallint NOT NULL,
  height smallint NOT NULL,
  etag text NOT NULL,
  webp bytea NOT NULL,
  PRIMARY KEY (document_id, size)
);
ALTER TABLE thumbnailer.previews ALTER webp SET STORAGE EXTERNAL;


-- Search by name, with no extension. These two functions are here because stored data depends on them.

-- Text without case or accents. ICU, where the server has it, knows every script in any locale.
DO $do$ BEGIN
  EXECUTE format($sql$
    CREATE FUNCTION thumbnailer._folded(words text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT AS $$
    BEGIN
      RETURN left(normalize(upper(
        regexp_replace(normalize(words, NFKD), '[\u0300-\u036f]', '', 'g') COLLATE %I), NFC), 2048);
    END $$
  $sql$, coalesce((SELECT collname FROM pg_collation WHERE collname = 'und-x-icu'), 'default'));
END $do$;

-- The three characters from each place. Fewer than three are found as a prefix.
CREATE FUNCTION thumbnailer._trigrams(folded text) RETURNS tsvector
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  RETURN array_to_tsvector(ARRAY(
    SELECT substr(folded, place, 3) FROM generate_series(1, char_length(folded)) place));
END $$;

-- Apart from the documents, where each change of state would write every trigram again.
CREATE TABLE thumbnailer.names (
  position bigint PRIMARY KEY REFERENCES thumbnailer.documents (position) ON DELETE CASCADE,
  folded text NOT NULL
);
INSERT INTO thumbnailer.names SELECT position, thumbnailer._folded(name) FROM thumbnailer.documents;
-- Each search reads the pending list, and one unlucky `submit` merges it, so it is kept short.
CREATE INDEX names_by_trigram ON thumbnailer.names USING gin (thumbnailer._trigrams(folded))
  WITH (gin_pending_list_limit = 256);
