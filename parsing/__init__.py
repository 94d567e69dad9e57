"""Turns files into parsed documents, and printed values into numbers and dates. No Django."""
