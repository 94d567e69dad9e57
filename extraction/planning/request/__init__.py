"""Takes a request apart, for the built-in planner."""
