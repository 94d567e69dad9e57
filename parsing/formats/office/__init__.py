"""Word processors, presentations and spreadsheets."""
