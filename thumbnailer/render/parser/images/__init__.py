"""Raster and vector images."""
