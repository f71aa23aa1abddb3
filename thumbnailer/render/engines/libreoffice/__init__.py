"""LibreOffice. Each document gets its own confined converter process, which is started ahead."""
