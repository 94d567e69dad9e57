"""Checks of the rows against the document. They do not know which reader made them.

report = check_records(Printed(source, span), plan, records)  # `span` limits it to one part of a file
best = max(reports, key=lambda report: report.rank)
add_reports(reading, [best])
"""
