"""The admin's pages about sources."""
