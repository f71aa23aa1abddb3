"""Thumbnails for a document library."""
