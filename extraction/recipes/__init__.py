"""Recipes: data that says how one layout becomes records, and the one executor that runs it."""
