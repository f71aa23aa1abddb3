-- Statements on pg-boss's own tables. Names in braces are other queries of this file, or are given
-- to `compose` in statements.py.

-- name: held
-- This attempt still owns the job. pg-boss itself does not check the deadline.
name = %(queue)s AND id = %(id)s AND state = 'active' AND retry_count = %(attempt)s
  AND started_on = %(started_on)s AND clock_timestamp() < started_on + expire_seconds * interval '1s'

-- name: waiting
state < 'active' AND NOT blocked

-- name: is_running
-- The column is read through JSON, because an upgrade of pg-boss may add it while we run.
row_to_json(queue) ->> 'paused_on' IS NULL

-- name: line
-- The line that a job stands in. It is '' until the job has a group and is known to be due, so that
-- a claim never reads past deferred jobs. A job is known to be due if it was due when it was sent,
-- or if `line_up` has stamped it. A waiting job has no other use for heartbeat_on.
(CASE WHEN start_after <= coalesce(heartbeat_on, created_on) THEN coalesce(group_id, '') ELSE '' END
  COLLATE "C")

-- name: is_behind
(group_tier IS DISTINCT FROM 'first')

-- name: index_columns
priority DESC, {line}, {is_behind}, start_after, created_on

-- name: levels
-- Each priority that has waiting jobs, from the highest down.
level AS (
  (SELECT priority FROM {schema}.job WHERE name = {queue} AND {waiting}
   ORDER BY priority DESC LIMIT 1)
  UNION ALL
  SELECT lower.priority FROM level, LATERAL (
    SELECT priority FROM {schema}.job
    WHERE name = {queue} AND {waiting} AND priority < level.priority
    ORDER BY priority DESC LIMIT 1) lower)

-- name: last_group
-- The group that had the last turn at this priority.
coalesce(%(last_groups)s::jsonb ->> level.priority::text, '')

-- name: between_debtors
-- The ranges of lines that hold no debtor. Each runs from `first` up to, but not including, `stop`.
-- A name with chr(1) added is the next name in order, and the last `stop` comes after every name.
SELECT (coalesce(names ->> nullif(place - 1, -1), '') || chr(1)) COLLATE "C" AS first,
  coalesce(names ->> place, repeat(chr(1114111), 256)) COLLATE "C" AS stop
FROM (SELECT %(debtors_by_name)s::jsonb OFFSET 0) debtors(names),
  generate_series(0, jsonb_array_length(names)) place

-- name: in_turns
-- The due jobs in order. The lines with no debt come first, going round from the last one served.
-- The debtors' lines follow. Reading by ranges steps over a debtor's backlog, however long it is.
WITH RECURSIVE {levels}
SELECT due.* FROM level, LATERAL (
  SELECT greatest(first, {last_group} || chr(1)), stop FROM ({between_debtors}) ranges
  UNION ALL
  SELECT first, least(stop, {last_group} || chr(1)) FROM ({between_debtors}) ranges
  UNION ALL
  SELECT debtor, debtor || chr(1) FROM jsonb_array_elements_text(%(debtors)s::jsonb) debtor
  OFFSET 0) lines(first, stop), LATERAL (
  SELECT id, data, policy, singleton_key FROM {schema}.job
  WHERE name = {queue} AND {waiting} AND priority = level.priority
    AND {line} >= first AND {line} < stop
  ORDER BY {line}, {is_behind}, start_after, created_on OFFSET 0) due

-- name: is_due
name = {queue} AND {waiting} AND start_after <= now()

-- name: in_order
-- The due jobs with no turns. pg-boss's own index needs exactly this ordering.
SELECT id, data, policy, singleton_key FROM {schema}.job WHERE {is_due}
ORDER BY priority DESC, created_on

-- name: in_turns_without_index
-- Finding every group would mean reading the whole backlog, so turns are taken among its two ends.
-- The other jobs follow, in case none of those can be claimed.
WITH oldest AS MATERIALIZED (
  SELECT id, data, policy, singleton_key, priority, group_id, group_tier, start_after, created_on
  FROM {schema}.job WHERE {is_due} ORDER BY priority DESC, created_on LIMIT {end_size}
), newest AS (
  SELECT id, data, policy, singleton_key, priority, group_id, group_tier, start_after, created_on
  FROM {schema}.job WHERE {is_due} AND priority >= (SELECT max(priority) FROM oldest)
  ORDER BY priority, created_on DESC LIMIT {end_size}
), level AS (SELECT max(priority) AS priority FROM oldest)
(SELECT id, data, policy, singleton_key
 FROM (TABLE oldest UNION ALL TABLE newest) ends JOIN level USING (priority),
   LATERAL (SELECT {group} COLLATE "C" AS line OFFSET 0) its
 ORDER BY array_position(ARRAY(SELECT jsonb_array_elements_text(%(debtors)s::jsonb)), line)
   NULLS FIRST, line <= (SELECT {last_group} FROM level), line, {is_behind}, start_after, created_on)
UNION ALL ({in_order})

-- name: line_up
-- Puts due jobs into their groups' lines. The newest come first, so that a flood that has not been
-- lined up yet does not hide a job that came after it.
WITH RECURSIVE {levels}, lined_up AS (
  UPDATE {schema}.job SET group_id = {group}, heartbeat_on = now()
  -- The name is hidden from the planner, which could otherwise read the whole queue by it.
  WHERE name || '' = {queue} AND ctid = ANY (ARRAY(
    SELECT due.ctid FROM level, unnest('{{f,t}}'::bool[]) behind, LATERAL (
      SELECT ctid FROM {schema}.job
      WHERE {is_due} AND priority = level.priority AND {line} = '' AND {is_behind} = behind
      ORDER BY start_after DESC, created_on DESC FOR UPDATE SKIP LOCKED) due
    LIMIT %(limit)s))
  RETURNING 1)
SELECT count(*), CASE WHEN count(*) > 0 THEN pg_notify(%(channel)s, {queue}) END FROM lined_up

-- name: next_job
-- Busy keys are read from the active rows, because pg-boss's cached list of them goes stale.
name = {queue} AND ctid = (
  -- OFFSET stops the planner from testing the condition on more jobs than it takes to find one.
  SELECT taken.ctid FROM ({due} OFFSET 0) due, LATERAL (
    -- Another worker may have claimed the job since, so check it again. Writing the id as an
    -- ordered range makes the planner use the primary key.
    SELECT ctid FROM {schema}.job
    WHERE name = {queue} AND id BETWEEN due.id AND due.id AND {waiting} AND start_after <= now()
    ORDER BY id FOR UPDATE SKIP LOCKED) taken
  WHERE (SELECT {is_running} FROM {schema}.queue WHERE name = {queue})
    AND (policy IS DISTINCT FROM 'singleton' OR coalesce(singleton_key, '') <> ALL (ARRAY(
      SELECT coalesce(singleton_key, '') FROM {schema}.job
      WHERE name = {queue} AND state = 'active' AND policy = 'singleton' ORDER BY 1)))
    AND ({condition})
  LIMIT 1)

-- name: next_group
SELECT {group} AS group_id FROM {schema}.job job WHERE {next_job}

-- name: claim
-- JSON comes as bounded text, so that no payload can break the claim itself.
UPDATE {schema}.job job
SET state = 'active', started_on = now(), heartbeat_on = now(), group_id = {group},
    retry_count = retry_count + (started_on IS NOT NULL)::int
WHERE {next_job}
RETURNING id, priority, group_id, retry_count, retry_limit, expire_seconds, heartbeat_seconds, started_on,
  source_id, date_part('epoch', created_on) AS created_at,
  date_part('epoch', now()) - date_part('epoch', start_after) AS waited,
  left(data::text, 8192) AS data, left(output::text, 8192) AS output,
  left({source_output}::text, 8192) AS source_output,
  left(coalesce(data ->> 'traceparent', {sent_traceparent}), 256) AS traceparent

-- name: heartbeat
UPDATE {schema}.job SET heartbeat_on = now() WHERE {held}

-- name: verify
SELECT FROM {schema}.job WHERE {held} FOR UPDATE

-- name: complete
UPDATE {schema}.job SET state = 'completed', completed_on = now(), output = %(output)s
WHERE {held}

-- name: free_key
UPDATE {schema}.job SET singleton_key = id WHERE {held} RETURNING pg_notify(%(channel)s, name)

-- name: release
-- With no delay, the job keeps its place and counts as not started. After a delay, the next claim
-- raises retry_count, by which a handler can wait longer each time, so we raise retry_limit to match.
WITH released AS (
  UPDATE {schema}.job
  SET state = 'retry', heartbeat_on = NULL,
      started_on = CASE WHEN %(delay)s::float8 > 0 THEN started_on END,
      retry_limit = least(retry_limit, 2147483646) + (%(delay)s::float8 > 0)::int,
      start_after = coalesce(now() + nullif(%(delay)s::float8, 0) * interval '1s', start_after),
      keep_until = greatest(keep_until, now() + interval '1 day'),
      output = coalesce(%(output)s, output)
  WHERE {held}
  RETURNING name)
SELECT pg_notify(%(channel)s, name) FROM released

-- name: fail
-- pg-boss deletes the row and inserts it again. We update it, so that a concurrent cancel is not
-- lost.
WITH chosen AS (
  SELECT name, id, retry_count < retry_limit AND NOT %(is_permanent)s AS will_retry,
    now() + interval '1s' * CASE WHEN retry_backoff
      THEN least(greatest(retry_delay, 1) * 2 ^ least(retry_count, 15) * (1 + random()),
                 retry_delay_max, 1e9)
      ELSE retry_delay END AS retry_at
  FROM {schema}.job WHERE {which}
), failed AS (
  UPDATE {schema}.job job
  SET state = (CASE WHEN will_retry THEN 'retry' ELSE 'failed' END)::{schema}.job_state,
      start_after = CASE WHEN will_retry THEN retry_at ELSE start_after END,
      keep_until = greatest(keep_until, retry_at + interval '1 day'),
      completed_on = CASE WHEN NOT will_retry THEN now() END,
      heartbeat_on = NULL, output = %(output)s
  FROM chosen WHERE job.name = %(queue)s AND job.id = chosen.id
  RETURNING job.*
), dead_letters AS (
  INSERT INTO {schema}.job (
    name, data, priority, singleton_key, group_id, group_tier,
    retry_limit, retry_delay, retry_backoff, expire_seconds, heartbeat_seconds, deletion_seconds,
    keep_until, source_name, source_id, source_created_on, source_retry_count, {origin_columns})
  SELECT queue.name, data, priority, singleton_key, group_id, group_tier,
    queue.retry_limit, queue.retry_delay, queue.retry_backoff, queue.expire_seconds,
    queue.heartbeat_seconds, queue.deletion_seconds, now() + queue.retention_seconds * interval '1s',
    failed.name, failed.id, failed.created_on, failed.retry_count, {origin_values}
  FROM failed JOIN {schema}.queue ON queue.name = failed.dead_letter
  WHERE state = 'failed'
  RETURNING name)
SELECT id, (SELECT count(pg_notify(%(channel)s, name)) FROM dead_letters) FROM failed

-- name: expired
name = %(queue)s AND state = 'active' AND started_on + expire_seconds * interval '1s' < now()

-- name: silent
name = %(queue)s AND state = 'active' AND heartbeat_on + heartbeat_seconds * interval '1s' < now()

-- name: lock_task
-- This takes pg-boss's own lock for the task. We leave its timestamps alone, or it would skip its
-- own passes.
SELECT pg_try_advisory_xact_lock(('x' || encode(sha224(convert_to(
  current_database() || '.pgboss.' || %(schema)s || table_name || %(task)s, 'UTF8')), 'hex'
  ))::bit(64)::bigint) AS is_ours
FROM {schema}.queue WHERE name = %(queue)s

-- name: prune
DELETE FROM {schema}.job WHERE name = %(queue)s AND id = ANY (ARRAY(
  SELECT id FROM {schema}.job
  WHERE name = %(queue)s AND (
    (deletion_seconds > 0 AND completed_on + deletion_seconds * interval '1s' < now())
    OR (state < 'active' AND keep_until < now()))
  LIMIT %(limit)s
  FOR UPDATE SKIP LOCKED))

-- name: schedule
-- Every worker derives the same id from the database's minute, so only one insert succeeds.
INSERT INTO {schema}.job (
  id, name, policy, retry_limit, retry_delay, expire_seconds, heartbeat_seconds, deletion_seconds,
  keep_until)
SELECT md5(name || floor(extract(epoch FROM now()) / 60))::uuid, name, policy, retry_limit,
  retry_delay, expire_seconds, heartbeat_seconds, deletion_seconds,
  now() + retention_seconds * interval '1s'
FROM {schema}.queue WHERE name = %(queue)s
ON CONFLICT DO NOTHING

-- name: depth
SELECT {part} AS part,
  count(*) FILTER (WHERE state < 'active' AND start_after <= now()) AS waiting,
  count(*) FILTER (WHERE state < 'active' AND start_after > now()) AS deferred,
  count(*) FILTER (WHERE state = 'active') AS active,
  coalesce(extract(epoch FROM now())::float8 - extract(epoch FROM min(start_after) FILTER (
    WHERE state < 'active' AND start_after <= now() AND isfinite(start_after)))::float8, 0
  ) AS oldest_wait_seconds
FROM {schema}.job WHERE name = %(queue)s AND state <= 'active' AND {among} GROUP BY 1

-- name: bloat
SELECT pg_table_size(relid) AS table_bytes, pg_indexes_size(relid) AS index_bytes,
  n_live_tup AS live_rows, n_dead_tup AS dead_rows
FROM pg_stat_all_tables JOIN {schema}.queue ON relname = table_name
WHERE schemaname = %(schema)s AND name = %(queue)s

-- name: running_queues
SELECT name FROM {schema}.queue WHERE {is_running}
