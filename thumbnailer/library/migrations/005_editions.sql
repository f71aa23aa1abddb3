-- Pages say what they were made from, previews can be replicated, imports date what they miss, and a
-- document needs no owner. Nothing here reads or rewrites a large table, so its locks last only a moment.

-- A page that has no edition is never found, and the next cleanup deletes it. With a foreign key, a
-- page that was cached after an application's snapshot would make its `remove` fail.
ALTER TABLE thumbnailer.pages
  ADD edition bytea,
  ADD release integer[],
  ADD source text,
  ADD outline json,
  DROP CONSTRAINT pages_document_id_fkey;
ALTER TABLE thumbnailer.page_requests ADD edition bytea, ADD release integer[];

-- Logical replication does not send a generated column, and a subscriber needs the whole key.
ALTER TABLE thumbnailer.previews ALTER size DROP EXPRESSION;

ALTER TABLE thumbnailer.documents
  ADD missing_since timestamptz,
  ADD asked_by text,
  ADD error_cause text,
  ALTER owner DROP NOT NULL,
  ADD CONSTRAINT documents_have_an_owner_or_a_tenant
    CHECK (owner IS NOT NULL OR tenant IS NOT NULL) NOT VALID;

-- In a database of the last release, migrate.py has already built these, with no lock.
CREATE INDEX IF NOT EXISTS documents_by_tenant
ON thumbnailer.documents (coalesce(tenant, owner), position);
CREATE INDEX IF NOT EXISTS documents_by_content
ON thumbnailer.documents (content_hash) WHERE content_hash IS NOT NULL;

-- Each of these gains arguments that have defaults.
DROP FUNCTION IF EXISTS
  thumbnailer._cancel_job(uuid),
  thumbnailer._demand(text[]),
  thumbnailer._fail(text, text, text, text),
  thumbnailer._remove_owned(text, integer),
  thumbnailer._store(text, text, text, bytea, text, text),
  thumbnailer._ask_for_page(text, integer, integer, text, text, bigint, integer);
