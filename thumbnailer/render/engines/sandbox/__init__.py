"""Decoders: a confined process for each document, forked ahead from a clean template."""
