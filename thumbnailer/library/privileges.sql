-- name: missing
WITH schemas AS (
  SELECT name, oid, name = 'thumbnailer' AS is_ours
  FROM unnest(ARRAY['thumbnailer', %(queue_schema)s::text]) name LEFT JOIN pg_namespace ON nspname = name
), tables AS (
  SELECT pg_class.oid, relname, relowner, name AS schema, is_ours
  FROM schemas JOIN pg_class ON relnamespace = schemas.oid
  WHERE relkind IN ('r', 'p') AND (is_ours OR relname IN ('job', 'queue', 'version'))
), missing (object, privilege) AS (
  SELECT 'the database, to make the schema ' || name, 'CREATE' FROM schemas
  WHERE oid IS NULL AND NOT has_database_privilege(current_database(), 'CREATE')
  UNION ALL
  SELECT 'schema ' || name, 'USAGE' FROM schemas WHERE NOT has_schema_privilege(oid, 'USAGE')
  UNION ALL
  SELECT 'schema ' || name, 'CREATE' FROM schemas
  WHERE %(to_migrate)s AND NOT has_schema_privilege(oid, 'CREATE')
    AND (is_ours OR NOT EXISTS (SELECT FROM tables WHERE schema = name))
  UNION ALL
  SELECT schema || '.' || relname, 'ownership' FROM tables
  WHERE %(to_migrate)s AND is_ours AND NOT pg_has_role(relowner, 'USAGE')
  UNION ALL
  SELECT schema || '.' || relname, privilege
  FROM tables, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) privilege
  WHERE NOT has_table_privilege(oid, privilege) AND (privilege = 'SELECT' OR relname <> 'version')
  UNION ALL
  SELECT DISTINCT 'the functions in thumbnailer', 'EXECUTE'
  FROM schemas JOIN pg_proc ON pronamespace = schemas.oid
  WHERE is_ours AND NOT has_function_privilege(pg_proc.oid, 'EXECUTE'))
SELECT object, string_agg(privilege, ', ') AS privileges FROM missing GROUP BY object ORDER BY object
