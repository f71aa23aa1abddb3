-- Tenants, pages, and a version for the functions. Nothing here reads or rewrites a large table, so
-- its locks last only a moment.

-- The domain `identifier` would make PostgreSQL rewrite the table. NOT VALID only skips the rows
-- that are there, and those have no tenant.
ALTER TABLE thumbnailer.documents
  ADD tenant text,
  ADD CONSTRAINT tenants_are_1_to_255_characters CHECK (char_length(tenant) BETWEEN 1 AND 255)
    NOT VALID;

-- A release can now tell newer functions from merely different ones.
ALTER TABLE thumbnailer.installation
  ADD functions_version integer NOT NULL DEFAULT 0,
  DROP functions_digest;

-- These gain the argument `tenant`.
DROP FUNCTION IF EXISTS
  thumbnailer.submit(text, text, text, bytea, text, text, timestamptz, integer),
  thumbnailer.register(text, text, text, bytea, text, text),
  thumbnailer.update(text, text, text);

-- The cache of pages. These three tables are unlogged: they cost no WAL, are not replicated, and a
-- crash empties them all. A row holds a picture, or the reason why the file can never give it.
-- Number 0 holds the count of pages.
CREATE UNLOGGED TABLE thumbnailer.pages (
  document_id thumbnailer.identifier REFERENCES thumbnailer.documents ON DELETE CASCADE,
  number integer,
  size smallint,
  image_format text,
  etag text,
  image bytea,
  incomplete boolean,
  page_count integer,
  error_code text,
  error_message text,
  -- Whoever views this page is about to need that one, where reading ahead stopped.
  next_to_draw integer,
  bytes integer NOT NULL,
  -- The value of page_cache.written when the page was drawn, or was last noted as viewed.
  used_at bigint NOT NULL,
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
  -- A failure that was not the file's own. It is reported for a minute, and then tried again.
  error_code text,
  error_message text,
  updated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  PRIMARY KEY (document_id, number, size, image_format)
);
CREATE INDEX page_requests_by_subject ON thumbnailer.page_requests (subject);
