"""LibreOffice: a confined converter for each document, started ahead."""
