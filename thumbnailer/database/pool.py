"""The pool for documents, and how it is tuned."""

from psycopg.errors import ReadOnlySqlTransaction

from pgboss_consumer.database import Pool, fetch_all
from pgboss_consumer.database.connection import PING_TIMEOUT


class DocumentPool(Pool):
    def __init__(self, url: str, size: int) -> None:
        super().__init__(
            url,
            size,
            # A writer may wait for a lock, so half of the connections are kept for reads.
            max_transactions=max(1, size // 2),
            # Plans are cached, and one made while a table was empty would scan it after a burst.
            settings={"enable_seqscan": "off", "jit": "off"},
            settings_for_long_work={"enable_seqscan": "on", "plan_cache_mode": "force_custom_plan"},
        )

    async def check(self) -> None:
        """Raise unless the server answers and takes writes."""
        async with self.connection(PING_TIMEOUT) as connection:
            [row] = await fetch_all(connection, "SHOW transaction_read_only")
            if row["transaction_read_only"] == "on":
                raise ReadOnlySqlTransaction
