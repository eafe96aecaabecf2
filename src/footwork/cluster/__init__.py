"""Lending the heavy parts of episodes to the nodes of a Ray cluster.

The agent loop, the store, the cost cap and the rate limits stay in the command's own process, so
they are the same code as on one machine. Nodes run browsers, search pages and call local endpoints.
"""
