"""The settings of monitor.yaml."""
