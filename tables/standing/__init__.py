"""Standing tables, which read a whole collection, and the pages and routes that set a collection's tables."""
