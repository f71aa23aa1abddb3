-- Pages say what they were made from, previews can be replicated, and imports date what they miss.
-- Nothing here reads or rewrites a large table, so its locks last only a moment.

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

ALTER TABLE thumbnailer.documents ADD missing_since timestamptz;

-- Each of these gains an argument that has a default.
DROP FUNCTION IF EXISTS
  thumbnailer._cancel_job(uuid),
  thumbnailer._ask_for_page(text, integer, integer, text, text, bigint, integer);
