"""Checks and judges that decide whether an outcome is right."""
