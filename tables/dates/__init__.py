"""What a date column gives besides its cells: reminders by mail, and a calendar file."""
