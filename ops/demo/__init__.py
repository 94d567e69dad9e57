"""`auslese demo`: a tenant with invented accounts and documents, and one answered request."""
