"""Checks across invoices: repeats, down payments, credit notes and accounts, with people's decisions."""
