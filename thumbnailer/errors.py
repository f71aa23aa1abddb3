class ConfigurationError(Exception):
    """Something that the operator must change. The message names it."""


class Unavailable(Exception):
    """A service that we depend on did not answer. The message is safe to log and store."""
