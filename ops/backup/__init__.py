"""`auslese backup` and `auslese restore`."""
