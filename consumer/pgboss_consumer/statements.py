"""Builds statements from the named queries in queries.sql."""

from pathlib import Path

from .database import load_queries

QUERIES = load_queries(Path(__file__).with_name("queries.sql"))


class _Fragments(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return QUERIES[name].format_map(self)


def compose(name: str, **fragments: str) -> str:
    """Fill in each name in braces, with the fragment given or else with the query of that name."""
    return _Fragments(fragments)[name]
