"""Finding the cause of variation."""
