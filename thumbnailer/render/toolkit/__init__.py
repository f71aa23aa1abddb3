"""What formats are built from. Like them, it runs only in a decoder."""
