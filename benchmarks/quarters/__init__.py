"""Invented quarters of invoices, bookings and orders, with their right matches."""
