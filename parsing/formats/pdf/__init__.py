"""Reads PDF files through PDFium."""
