"""What is known about a document apart from its text, and filters over it."""
