"""SharePoint libraries, through Microsoft Graph."""
