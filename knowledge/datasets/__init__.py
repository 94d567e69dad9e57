"""Tables from spreadsheets, and SQL over them."""
