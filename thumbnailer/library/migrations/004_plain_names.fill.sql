-- Adds the plain form to the names that were indexed without it. Doing a name twice does no harm.
WITH batch AS MATERIALIZED (
  SELECT position FROM thumbnailer.names WHERE position > %(after)s ORDER BY position LIMIT 1000
), filled AS (
  UPDATE thumbnailer.names SET folded = thumbnailer._searchable(folded)
  WHERE position > %(after)s AND position <= (SELECT max(position) FROM batch)
    AND thumbnailer._plain(folded) <> folded)
SELECT max(position) AS last FROM batch
