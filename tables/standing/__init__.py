"""Standing tables: tables extracted from a collection's documents and kept up to date."""
