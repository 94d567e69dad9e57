"""A saved table's columns: changing them, trying them, and templates."""
