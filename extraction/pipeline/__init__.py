"""The jobs and stages of an extraction."""
