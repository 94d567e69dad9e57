"""What code reads from a document, whichever reader makes the rows."""
