"""The kinds of step that work on their own. Each module registers one."""
