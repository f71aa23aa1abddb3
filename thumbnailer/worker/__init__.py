"""The handlers for our three queues, and the worker that runs them."""
