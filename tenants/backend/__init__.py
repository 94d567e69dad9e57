"""The database backend, which Django loads from `base`."""
