"""Admin pages and routes that span apps: tenants, usage, the audit log, queues and expiry."""
