"""`auslese doctor`: read-only checks that report problems and how to fix them."""
