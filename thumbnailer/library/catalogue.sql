-- What the API reads. {visible} is `is_granted`, or true where access is decided elsewhere.

-- name: is_granted
EXISTS (SELECT FROM thumbnailer.grants g WHERE g.document_id = id AND g.subject = {subject})

-- name: pictures
-- {picture} is one of the next two fragments. PostgreSQL stores an image outside its row, so the
-- image is read only if it is selected.
SELECT place, found.*
FROM json_to_recordset(%(asked)s::text::json)
    AS asked(place int, subject text, document text, size int, known text),
  LATERAL (
    SELECT id, owner, version, state, name, format, error_code, error_message, etag,
      CASE WHEN strpos(known, '"' || etag || '"') = 0 AND known <> '*' THEN webp END AS webp
    FROM thumbnailer.documents LEFT JOIN {picture}
    WHERE id = asked.document AND {visible} OFFSET 0) found

-- name: smallest_picture
thumbnailer.thumbnails ON document_id = id

-- name: picture_of_size
thumbnailer._picture(asked.document, asked.size) ON true

-- name: demand
SELECT thumbnailer._demand(%(ids)s::text[])

-- name: versions
SELECT id, version FROM thumbnailer.documents WHERE id = ANY (%(ids)s::text[])

-- name: details
SELECT id, owner, version, position, name, state, format, error_code, error_message, created_at, updated_at,
  etag, width, height, pages, placeholder, incomplete,
  CASE WHEN preview_sizes <> '{{}}' THEN (
    SELECT json_agg(json_build_array(p.width, p.height, p.etag) ORDER BY size)
    FROM thumbnailer.previews p WHERE p.document_id = id) END AS previews
FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
WHERE id = ANY (%(ids)s::text[]) AND {visible}
