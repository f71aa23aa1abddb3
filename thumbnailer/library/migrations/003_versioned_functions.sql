-- A number for the functions, so that a release can tell newer ones from merely different ones.

ALTER TABLE thumbnailer.installation
  ADD functions_version integer NOT NULL DEFAULT 0,
  DROP functions_digest;
