"""A local web app over a workspace."""
