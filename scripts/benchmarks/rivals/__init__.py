"""Clients, each of which runs in its rival's own Python."""
