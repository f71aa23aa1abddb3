"""Chromium: one reused browser, and a fresh context with no network for each document."""
