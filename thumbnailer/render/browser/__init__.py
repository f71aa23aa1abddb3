"""Chromium: its lifecycle, the origin that it loads from, and one JS entry per format."""
