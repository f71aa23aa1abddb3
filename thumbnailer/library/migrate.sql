-- What migrate.py asks of the database.

-- name: create_history
CREATE TABLE thumbnailer.migrations (
  number integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())

-- name: try_lock
SELECT WHERE pg_try_advisory_lock(%s)

-- name: installation
-- The row is read as JSON, because its columns depend on the version.
SELECT to_jsonb(installation) AS columns,
  ARRAY(SELECT number FROM thumbnailer.migrations) AS migrations
FROM thumbnailer.installation

-- name: vacuum_lock
-- Each table has its own wait, and a cancelled vacuum takes a moment to end.
SELECT string_agg(oid::regclass::text, ', ') AS tables,
  (SELECT setting::int + 1000 FROM pg_settings WHERE name = 'deadlock_timeout') AS milliseconds
FROM pg_class WHERE relnamespace = 'thumbnailer'::regnamespace AND relkind = 'r'

-- name: has_index
SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid

-- name: documents_by_tenant
CREATE INDEX CONCURRENTLY documents_by_tenant
ON thumbnailer.documents (coalesce(tenant, owner), position)

-- name: documents_by_content
CREATE INDEX CONCURRENTLY documents_by_content
ON thumbnailer.documents (content_hash) WHERE content_hash IS NOT NULL

-- name: record_migration
INSERT INTO thumbnailer.migrations VALUES (%(number)s)

-- name: record_installation
INSERT INTO thumbnailer.installation (queue_schema, functions_version)
VALUES (%(queue_schema)s, %(version)s)
ON CONFLICT (only_row) DO UPDATE SET functions_version = excluded.functions_version

-- name: functions
SELECT oid, format('thumbnailer.%I(%s)', proname, oidvectortypes(proargtypes)) AS signature,
  proname::text AS name, left(proname, 1) <> '_' AS is_public,
  ARRAY(SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM aclexplode(proacl)) AS roles
FROM pg_proc WHERE pronamespace = 'thumbnailer'::regnamespace
