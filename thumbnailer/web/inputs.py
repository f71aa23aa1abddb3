"""Reads the caller and the fields of a request, or raises the problem with them."""

import json
import re
from collections.abc import Sequence
from urllib.parse import unquote, unquote_plus

from aiohttp import web

from ..access.tokens import Caller, InvalidToken, Tokens
from ..identifiers import MAX_IDENTIFIER, is_identifier, is_storable
from .problems import Problem, invalid

MAX_LOOKUP = 200
# Where each variable stands in /v1/documents/{id}/grants/{subject}.
PATH_POSITIONS = {"id": 3, "subject": 5}


async def caller_of(request: web.Request, tokens: Tokens, *, or_link: bool = False) -> Caller:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    try:
        if or_link and "token" in request.query:
            return await tokens.verify(request.query["token"], is_link=True)
        if scheme.lower() == "bearer":
            return await tokens.verify(token.strip())
    except InvalidToken:
        raise bad_token() from None
    raise Problem(401, "unauthorized", "Send a token as `Authorization: Bearer ...`.")


async def manager_of(request: web.Request, tokens: Tokens) -> Caller:
    caller = await caller_of(request, tokens)
    if not caller.may_manage:
        raise Problem(403, "insufficient_scope", "This needs a token with the scope `manage`.")
    return caller


def bad_token() -> Problem:
    return Problem(401, "unauthorized", "The token is invalid or has expired.")


def path_value(request: web.Request, field: str) -> str:
    # From the raw path: aiohttp leaves bad escapes as they are, so two paths would name one id.
    raw = request.rel_url.raw_path.split("/")[PATH_POSITIONS[field]]
    return _text(field, unquote(raw, errors="surrogateescape"), MAX_IDENTIFIER)


def query_text(request: web.Request, field: str, longest: int) -> str | None:
    pairs = (pair.partition("=") for pair in request.rel_url.raw_query_string.split("&"))
    raw = next((value for name, _, value in pairs if name == field), "")
    return _text(field, unquote_plus(raw, errors="surrogateescape"), longest) if raw else None


def query_choice(request: web.Request, field: str, choices: Sequence[str]) -> str | None:
    value = request.query.get(field) or None
    if value is not None and value not in choices:
        raise invalid(field, f"must be one of: {', '.join(choices)}")
    return value


def query_number(request: web.Request, field: str, least: int, most: int, default: int) -> int:
    value = request.query.get(field)
    if not value:
        return default
    if not (re.fullmatch(r"[0-9]{1,19}", value) and least <= int(value) <= most):
        raise invalid(field, f"must be a whole number from {least} to {most}")
    return int(value)


async def lookup_ids(request: web.Request) -> list[str]:
    try:
        body = json.loads(await request.read())
    except (ValueError, RecursionError):
        raise invalid("body", 'must be JSON, like {"ids": ["a", "b"]}') from None
    ids = body.get("ids") if isinstance(body, dict) else None
    if not isinstance(ids, list) or len(ids) > MAX_LOOKUP or not all(map(is_identifier, ids)):
        raise invalid(
            "ids", f"must list up to {MAX_LOOKUP} strings of 1 to {MAX_IDENTIFIER} characters"
        )
    return ids


def _text(field: str, value: str, longest: int) -> str:
    if not is_storable(value, longest):
        raise invalid(field, f"must be 1 to {longest} characters of UTF-8, none of them NUL")
    return value
