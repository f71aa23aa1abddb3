"""Documents, their thumbnails and states, and where their originals live."""
