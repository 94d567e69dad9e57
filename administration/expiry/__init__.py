"""Deletes the old threads and runs of a tenant that asks for it."""
