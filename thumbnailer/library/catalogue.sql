-- What the API reads. {visible} is `is_granted`, or true where access was already checked.

-- name: is_granted
EXISTS (SELECT FROM thumbnailer.grants g WHERE g.document_id = id AND subject = %(subject)s::text)

-- name: thumbnail
-- The image is stored out of line, so it is not read unless this selects it.
SELECT state, name, format, error_code, error_message, etag,
  CASE WHEN strpos(%(known)s, '"' || etag || '"') = 0 AND %(known)s <> '*' THEN webp END AS webp
FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
WHERE id = %(id)s::text AND {visible}

-- name: details
SELECT id, position, name, state, format, error_code, error_message,
  etag, width, height, pages, placeholder, incomplete
FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
WHERE id = ANY (%(ids)s::text[]) AND {visible}

-- name: newest
SELECT id, position FROM thumbnailer.documents
WHERE position < %(before)s::bigint AND {in_state}
ORDER BY position DESC LIMIT %(limit)s

-- name: newest_granted
-- The lower bound admits the index grants_by_subject.
SELECT document_id AS id, document_position AS position FROM thumbnailer.grants
WHERE subject = %(subject)s::text AND document_position > 0 AND document_position < %(before)s::bigint
ORDER BY document_position DESC LIMIT %(limit)s
