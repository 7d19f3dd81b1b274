"""Records in and out, with a file for each format."""
