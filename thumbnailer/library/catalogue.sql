-- What the API reads. {visible} is `is_granted`, or true where access is decided elsewhere.

-- name: is_granted
EXISTS (SELECT FROM thumbnailer.grants g WHERE g.document_id = id AND g.subject = {subject})

-- name: pictures
-- {picture} is one of the next three fragments, each with an `etag` and an `image`.
-- PostgreSQL stores an image outside its row, so the image is read only if it is selected.
SELECT place, found.*
FROM json_to_recordset(%(asked)s::text::json)
    AS asked(place int, subject text, document text, size int, known text, number int, image_format text),
  LATERAL (
    SELECT id, version, state, name, format, error_code, error_message, etag,
      CASE WHEN strpos(known, '"' || etag || '"') = 0 AND known <> '*' THEN image END AS image {more}
    FROM thumbnailer.documents LEFT JOIN LATERAL ({picture}) picture ON true
    WHERE id = asked.document AND {visible} OFFSET 0) found

-- name: smallest_picture
SELECT etag, webp AS image, renderer_version FROM thumbnailer.thumbnails WHERE document_id = id

-- name: picture_of_size
SELECT etag, webp AS image,
  (SELECT renderer_version FROM thumbnailer.thumbnails WHERE document_id = id) AS renderer_version
FROM thumbnailer._picture(asked.document, asked.size)

-- name: page
SELECT etag, image, incomplete, outline, next_to_draw, used_at,
  left(encode(sha256(edition || convert_to(release::text || source, 'UTF8')), 'hex'), 16) AS origin
FROM {cached}
WHERE (number, size, image_format) = (asked.number, asked.size, asked.image_format)

-- name: cached_pages
thumbnailer._pages(id, thumbnailer._edition(documents), ARRAY{release})

-- name: more_about_page
-- A PDF's thumbnail knows its count. Pages may be of a later file in the store, so they overrule it.
, incomplete, outline, next_to_draw, origin,
(SELECT written FROM thumbnailer.page_cache) - used_at AS age,
CASE WHEN etag IS NOT NULL THEN NULL
  WHEN EXISTS (SELECT FROM {cached}) THEN (SELECT page_count FROM {cached} WHERE number = 0)
  WHEN format = 'pdf' THEN (SELECT pages FROM thumbnailer.thumbnails WHERE document_id = id)
END AS page_count

-- name: judged_by
-- The version of the renderer that made the thumbnail, or that refused the file.
CASE WHEN state = 'ready' THEN renderer_version
  WHEN state = 'failed' AND error_code IN ('unsupported', 'corrupt', 'empty', 'too_large')
  THEN refused_version END AS judged_by

-- name: demand
SELECT thumbnailer._demand(%(ids)s::text[], %(subject)s) AS queued

-- name: refresh
SELECT thumbnailer._refresh(%(ids)s::text[], %(subject)s, %(priority)s::int) AS queued

-- name: versions
SELECT id, version FROM thumbnailer.documents WHERE id = ANY (%(ids)s::text[])

-- name: details
SELECT id, version, position, name, state, format, error_code, error_message, created_at, updated_at,
  content_hash, etag, width, height, pages, placeholder, incomplete, {judged_by},
  CASE WHEN preview_sizes <> '{{}}' THEN (
    SELECT json_agg(json_build_array(p.width, p.height, p.etag) ORDER BY size)
    FROM thumbnailer.previews p WHERE p.document_id = id) END AS previews
FROM thumbnailer.documents LEFT JOIN thumbnailer.thumbnails ON document_id = id
WHERE id = ANY (%(ids)s::text[]) AND {visible}
