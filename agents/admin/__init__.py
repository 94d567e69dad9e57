"""A tenant admin's pages for blueprints and profiles."""
