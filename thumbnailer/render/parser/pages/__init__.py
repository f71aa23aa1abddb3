"""Previews that we lay out ourselves: text, tables and archive listings."""
