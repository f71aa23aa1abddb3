"""Code that runs only in the parser process, where all reading of documents happens."""
