"""The HTTP API, the gallery, and the routes for monitoring."""
