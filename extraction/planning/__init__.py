"""From a request to a plan and the documents that it selects."""
