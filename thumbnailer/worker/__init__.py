"""The handlers for our four queues, and the worker that runs them."""
