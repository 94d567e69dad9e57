"""Reads the documents of saved tables, and takes up those that arrive or change."""
