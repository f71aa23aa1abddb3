"""Tests that need no database, browser or LibreOffice. `./run test unit` runs them."""
