"""The warehouse's roll-ups and views, one SELECT a file."""
