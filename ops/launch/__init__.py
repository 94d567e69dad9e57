"""What the `auslese` command does around the application: services, migrations, servers and checks."""
