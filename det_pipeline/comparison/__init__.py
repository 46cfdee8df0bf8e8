"""Version diffs, significance tests and the gate."""
