"""Testing policies, marking them, and comparing the results."""
