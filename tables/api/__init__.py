"""The REST routes of saved tables, one module for each feature."""
