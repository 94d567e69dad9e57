"""The pages of saved tables, one module for each feature."""
