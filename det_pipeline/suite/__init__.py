"""Read, check, normalise and snapshot cases."""
