"""REST routes for tenants, reports and queues."""
