"""Admin pages for tenants, reports and queues."""
