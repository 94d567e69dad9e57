"""Workflows: assistants that are a sequence of steps."""
