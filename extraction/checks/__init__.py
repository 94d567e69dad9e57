"""Checks of the rows against the document. They do not know which reader made them."""
