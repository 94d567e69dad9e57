"""Result tables: display, review, SQL and exports."""
