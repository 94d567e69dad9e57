"""The summary under a table: counts, remarks and lists of documents."""
