"""Turns texts into vectors, with a model on this machine or at an endpoint."""
