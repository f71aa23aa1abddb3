-- Tenants, and a version for the functions. Nothing here reads or rewrites a large table, so its
-- locks last only a moment.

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
