"""What runs in a query's child process. Nothing here imports Django."""
