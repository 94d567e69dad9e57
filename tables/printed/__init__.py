"""The option "tables as datasets": the tables printed in the documents of a collection, for SQL."""
