"""Loads the files of dataset collections."""
