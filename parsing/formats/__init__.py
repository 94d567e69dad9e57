"""Readers that turn files into the one document model. No database."""
