"""Base classes and sites of the admin. Each app adds its pages in `APP/admin.py` or `APP/admin/NAME.py`."""
