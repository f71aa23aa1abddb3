"""What DOCX, PPTX and XLSX share. Each is cut to an excerpt, which a browser engine draws."""
