"""The steps Review and Report."""
