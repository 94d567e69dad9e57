"""The tables that a document collection keeps beside its content."""
