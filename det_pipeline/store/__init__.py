"""The data folder: records, derived tables and the warehouse."""
