"""Turns words with boxes, from any source, into paragraphs, headings and tables."""
