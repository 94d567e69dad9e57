"""From a CSV file or workbook to typed tables, in a child process. Nothing here imports Django."""
