"""Collections that follow a server folder or a SharePoint library."""
