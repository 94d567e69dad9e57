"""Reads the documents of a checked table with other models, and compares. The table stays as it is."""
