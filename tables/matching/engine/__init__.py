"""The matching itself: plain data in, groups out. It knows no database and no viewer."""
