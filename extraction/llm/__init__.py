"""Reads one document with a language model. Nothing here needs a database."""
