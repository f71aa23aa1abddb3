-- The tables as they are today, for reading. The migrations are what builds them, and a test checks
-- that this file describes the result. The view and the other functions are in functions/.

CREATE DOMAIN thumbnailer.identifier AS text
  CONSTRAINT ids_and_subjects_are_1_to_255_characters CHECK (char_length(VALUE) BETWEEN 1 AND 255);

-- The migrations that have been applied.
CREATE TABLE thumbnailer.migrations (
  number integer PRIMARY KEY,
  applied_at timestamptz NOT NULL DEFAULT now()
);

-- This table has one row.
CREATE TABLE thumbnailer.installation (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- The schema that holds pg-boss.
  queue_schema text NOT NULL,
  -- Documents are announced on this channel. Any role may listen, so the name is a secret.
  channel text NOT NULL DEFAULT 'thumbnailer_' || replace(gen_random_uuid()::text, '-', ''),
  functions_version integer NOT NULL DEFAULT 0
);

-- All documents share this sequence, so a render that began before a removal cannot publish its
-- thumbnail under a reused id.
CREATE SEQUENCE thumbnailer.versions;

CREATE TABLE thumbnailer.documents (
  id thumbnailer.identifier PRIMARY KEY,
  -- The order of creation, by which listings are paged.
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  -- If it is null, the document belongs to its tenant.
  owner thumbnailer.identifier,
  name text NOT NULL CONSTRAINT names_are_at_most_1024_characters CHECK (char_length(name) <= 1024),
  -- This changes whenever the content does.
  version bigint NOT NULL DEFAULT nextval('thumbnailer.versions'),
  -- A document has either the hash of an original in original_pieces, or a key in the store.
  content_hash bytea,
  source_key text CONSTRAINT source_keys_are_1_to_1024_characters
    CHECK (char_length(source_key) BETWEEN 1 AND 1024),
  source_version text,
  state text NOT NULL DEFAULT 'pending'
    CHECK (state IN ('pending', 'queued', 'processing', 'ready', 'failed')),
  -- The only job that may publish this document's thumbnail.
  job_id uuid,
  attempts integer NOT NULL DEFAULT 0,
  format text,
  error_code text,
  error_message text,
  created_at timestamptz NOT NULL DEFAULT now(),
  content_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now(),
  -- The version of the renderer that last refused it.
  refused_version integer NOT NULL DEFAULT 1,
  -- Whose turn its jobs take. If it is null, the owner's.
  tenant text,
  -- Every import since this time has found its file missing.
  missing_since timestamptz,
  -- The viewer that its present job is for. If it is null, the job is for the owner.
  asked_by text,
  -- What the log says of the last error, for operators only.
  error_cause text
);
ALTER TABLE thumbnailer.documents ADD CONSTRAINT documents_have_an_owner_or_a_tenant
  CHECK (owner IS NOT NULL OR tenant IS NOT NULL) NOT VALID;
ALTER TABLE thumbnailer.documents ADD CONSTRAINT tenants_are_1_to_255_characters
  CHECK (char_length(tenant) BETWEEN 1 AND 255) NOT VALID;
CREATE INDEX ON thumbnailer.documents (state, position) WHERE state <> 'ready';
CREATE INDEX documents_by_owner ON thumbnailer.documents (owner, position);
CREATE INDEX documents_by_tenant ON thumbnailer.documents (coalesce(tenant, owner), position);
CREATE INDEX documents_by_content ON thumbnailer.documents (content_hash)
  WHERE content_hash IS NOT NULL;
CREATE INDEX documents_in_store ON thumbnailer.documents (position) WHERE source_key IS NOT NULL;
CREATE INDEX documents_waiting_with_content ON thumbnailer.documents (position)
  WHERE source_key IS NULL AND state IN ('pending', 'queued', 'processing');

-- An original is kept in pieces, because pg_dump fails on a value of about 512 MiB.
CREATE TABLE thumbnailer.original_pieces (
  document_id thumbnailer.identifier
    CONSTRAINT originals_document_id_fkey REFERENCES thumbnailer.documents ON DELETE CASCADE,
  content bytea NOT NULL,
  -- Where this piece lies in the file. An empty file is one empty piece.
  start bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (document_id, start)
);
-- It is stored uncompressed, so that a worker can read a slice of it.
ALTER TABLE thumbnailer.original_pieces ALTER content SET STORAGE EXTERNAL;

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
  webp bytea NOT NULL,
  incomplete boolean NOT NULL DEFAULT false,
  -- The sizes that were asked for. A small picture is not enlarged, so it may have fewer previews.
  preview_sizes smallint[] NOT NULL DEFAULT '{}'
);
ALTER TABLE thumbnailer.thumbnails ALTER webp SET STORAGE EXTERNAL;

-- Previews belong to the thumbnail, so whatever withdraws the thumbnail withdraws them too.
CREATE TABLE thumbnailer.previews (
  document_id thumbnailer.identifier REFERENCES thumbnailer.thumbnails ON DELETE CASCADE,
  -- The longer side. A trigger sets it, because replication cannot have a generated column as a key.
  size smallint,
  width smallint NOT NULL,
  height smallint NOT NULL,
  etag text NOT NULL,
  webp bytea NOT NULL,
  PRIMARY KEY (document_id, size)
);
ALTER TABLE thumbnailer.previews ALTER webp SET STORAGE EXTERNAL;

CREATE TABLE thumbnailer.grants (
  document_id thumbnailer.identifier REFERENCES thumbnailer.documents ON DELETE CASCADE,
  subject thumbnailer.identifier,
  -- A copy of the document's position, so that a subject's documents can be read in order.
  document_position bigint NOT NULL,
  PRIMARY KEY (document_id, subject)
);
-- The condition is always true. It hides this index from queries that do not repeat it, or the check
-- of one grant could be planned as a read of all the subject's grants.
CREATE INDEX grants_by_subject ON thumbnailer.grants (subject, document_position)
  WHERE document_position > 0;

-- Names for searching, without case or accents. They are kept apart from the documents, where each
-- change of state would write every trigram again. Migration 2 defines _folded and _trigrams.
CREATE TABLE thumbnailer.names (
  position bigint PRIMARY KEY REFERENCES thumbnailer.documents (position) ON DELETE CASCADE,
  folded text NOT NULL
);
-- Every search reads the pending list, and one unlucky `submit` merges it, so it is kept short.
CREATE INDEX names_by_trigram ON thumbnailer.names USING gin (thumbnailer._trigrams(folded))
  WITH (gin_pending_list_limit = 256);

-- The cache of pages. These three tables are unlogged: they cost no WAL, are not replicated, and a
-- crash empties them all. A row holds an image, except that number 0 holds the count of pages.
CREATE UNLOGGED TABLE thumbnailer.pages (
  document_id thumbnailer.identifier,
  number integer,
  size smallint,
  image_format text,
  etag text,
  image bytea,
  incomplete boolean,
  page_count integer,
  -- These two are always null. Version 0.3.0 reads them while it runs beside this one.
  error_code text,
  error_message text,
  -- Whoever views this page is about to need that one, where reading ahead stopped.
  next_to_draw integer,
  bytes integer NOT NULL,
  -- The value of page_cache.written when the page was drawn, or was last noted as viewed.
  used_at bigint NOT NULL,
  -- What the page was made from. It is found only while `edition` is its document's, and only by
  -- that release or an older one. `source` is what only a worker can know, such as the version of
  -- the file in the store. All of a document's rows agree in these three.
  edition bytea,
  release integer[],
  source text,
  -- This goes with the count, whose `incomplete` is about the whole document.
  outline json,
  PRIMARY KEY (document_id, number, size, image_format)
) WITH (autovacuum_vacuum_scale_factor = 0.05, toast.autovacuum_vacuum_scale_factor = 0.05);
ALTER TABLE thumbnailer.pages ALTER image SET STORAGE EXTERNAL;
CREATE INDEX pages_by_use ON thumbnailer.pages (used_at);

-- This table has at most one row, which is locked by whoever adds a page.
CREATE UNLOGGED TABLE thumbnailer.page_cache (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- This is never less than the pages' total. An application that deletes pages leaves it alone,
  -- or its open transaction would hold up every worker.
  bytes bigint NOT NULL DEFAULT 0,
  -- All the bytes that were ever added. It is the cache's clock.
  written bigint NOT NULL DEFAULT 0
);

-- The pages that viewers are waiting for, each with its job. There is no foreign key, because
-- checking one would wait for a document that an application has locked.
CREATE UNLOGGED TABLE thumbnailer.page_requests (
  document_id text,
  number integer,
  size smallint,
  image_format text,
  subject text NOT NULL,
  job_id uuid NOT NULL UNIQUE,
  -- The limit that the API was given, so that workers need no setting of their own.
  cache_bytes bigint NOT NULL,
  -- A failure is reported for a minute, and then the page is tried again.
  error_code text,
  error_message text,
  updated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  -- The document's edition when the page was asked for, and the release of the API that asked.
  edition bytea,
  release integer[],
  PRIMARY KEY (document_id, number, size, image_format)
);
CREATE INDEX page_requests_by_subject ON thumbnailer.page_requests (subject);
