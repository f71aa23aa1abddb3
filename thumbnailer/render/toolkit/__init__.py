"""The helpers that formats are built from. Like the formats, they run only in a decoder."""
