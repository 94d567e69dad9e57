"""The `auslese` command: launch, doctor, backup, monitoring and the demo."""
