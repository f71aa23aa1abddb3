"""Confined processes, each forked ahead from a clean template for one document. Decoders are one
kind, and LibreOffice's converters the other."""
