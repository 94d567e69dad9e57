"""The result table: how it is shown, summed, changed and exported."""
