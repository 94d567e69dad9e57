"""The formula language of computed columns."""
