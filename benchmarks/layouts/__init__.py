"""Generated statements, price lists, orders and payslips, each in a layout of its own and with known rows."""
