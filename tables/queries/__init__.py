"""SQL over the result table of a thread."""
