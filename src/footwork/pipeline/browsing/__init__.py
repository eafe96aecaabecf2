"""What the viewer shows of a workspace."""
