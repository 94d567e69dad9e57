"""REST routes for blueprints and profiles."""
