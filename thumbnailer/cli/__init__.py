"""The `thumbnailer` command."""
