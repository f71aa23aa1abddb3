-- Ways to find the next documents of a listing. {visible} is as in catalogue.sql.

-- name: newest
SELECT id, position FROM thumbnailer.documents
WHERE position < %(before)s::bigint AND {in_state}
ORDER BY position DESC LIMIT %(limit)s

-- name: newest_granted
-- The lower bound lets the planner use the partial index grants_by_subject.
SELECT document_id AS id, document_position AS position FROM thumbnailer.grants
WHERE subject = %(subject)s::text AND document_position > 0 AND document_position < %(before)s::bigint
ORDER BY document_position DESC LIMIT %(limit)s

-- name: newest_of_several
SELECT * FROM ({several}) found ORDER BY position DESC LIMIT %(limit)s

-- name: folded
SELECT thumbnailer._plain(thumbnailer._folded(%(text)s)) AS words,
  thumbnailer._folded(%(name)s) AS start

-- name: named_among
-- The rows of {newest} whose names have the words. A last row with no id gives the oldest position
-- that was looked at, if there may be more.
WITH looked_at AS MATERIALIZED ({newest})
SELECT id, position FROM looked_at
WHERE (SELECT folded LIKE ALL (%(patterns)s::text[]) FROM thumbnailer.names
  WHERE position = looked_at.position)
UNION ALL
SELECT NULL, min(position) FROM looked_at HAVING count(*) = %(limit)s
ORDER BY position DESC, id

-- name: named
-- MATERIALIZED, OFFSET 0 and the `+ 0` force one plan: search the index of trigrams, and then look
-- up each match.
WITH matches AS MATERIALIZED (
  SELECT position FROM thumbnailer.names
  WHERE thumbnailer._trigrams(folded) @@ %(trigrams)s::text::tsquery
    AND folded LIKE ALL (%(patterns)s::text[]) AND position + 0 < %(before)s::bigint)
SELECT id, position FROM (SELECT position FROM matches ORDER BY position DESC OFFSET 0) newest,
  LATERAL (SELECT id FROM thumbnailer.documents
    WHERE position = newest.position AND state || '' = ANY (%(states)s::text[]) AND {visible}
    OFFSET 0) document
ORDER BY position DESC LIMIT %(limit)s
