"""Confined processes, each forked ahead from a fork server to handle one document.

Decoders are one kind, and LibreOffice's converters are the other.
"""
