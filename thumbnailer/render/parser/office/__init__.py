"""Cuts an Office package down to what its cover needs, before the browser sees it."""
