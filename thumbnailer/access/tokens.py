"""Finds out who is asking, from a bearer token or from the token in a thumbnail link."""

import time
from dataclasses import dataclass
from typing import Any

import jwt

from ..errors import ThumbnailerError
from ..identifiers import is_identifier
from ..settings import Settings
from .key_set import KeySet
from .links import Link, Links

KEY_SET_ALGORITHMS = (
    *("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"),
)
# How far an issuer's clock may run ahead of ours. This leeway never extends a token's `exp`.
CLOCK_SKEW = 60
# A grid sends the same token with every request, and checking its signature costs more than the
# rest of the request. So we remember the result.
REMEMBER_SECONDS = 60
REMEMBER_BYTES = 2**23

Claims = dict[str, Any]


class InvalidToken(ThumbnailerError):
    def __init__(self, cause: str) -> None:
        super().__init__("unauthorized", "The token is invalid or has expired.", cause=cause)


@dataclass(frozen=True)
class Caller:
    subject: str
    expires_at: float
    may_manage: bool = False


class Tokens:
    def __init__(self, settings: Settings, secret: str) -> None:
        self.links = Links(secret, settings.link_lifetime)
        self.manage_scope = settings.jwt_manage_scope
        self._settings = settings
        self._secret = secret
        self._key_set = KeySet(settings.jwks_url) if settings.jwks_url else None
        self._remembered: dict[str, tuple[Caller, float]] = {}
        self._remembered_bytes = 0

    def issue(self, subject: str, lifetime: int, *, manage: bool) -> str:
        claims = {
            "sub": subject,
            "exp": int(time.time()) + lifetime,
            "scope": self.manage_scope if manage else None,
            "iss": self._settings.jwt_issuer,
            "aud": next(iter(self._settings.jwt_audience), None),
        }
        return jwt.encode(
            {name: value for name, value in claims.items() if value}, self._secret, "HS256"
        )

    def verify_link(self, token: str) -> Link:
        if not (link := self.links.read(token)):
            raise InvalidToken("the link's signature is wrong")
        if time.time() >= link.expires_at:
            raise InvalidToken("the link has expired")
        return link

    async def verify(self, token: str) -> Caller:
        caller, until = self._remembered.get(token, (None, 0))
        if caller and time.time() < until:
            return caller
        try:
            caller = await self._caller(token)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InvalidToken(type(error).__name__) from None
        self._remembered_bytes += len(token)
        if self._remembered_bytes > REMEMBER_BYTES:
            self._remembered, self._remembered_bytes = {}, len(token)
        self._remembered[token] = caller, min(caller.expires_at, time.time() + REMEMBER_SECONDS)
        return caller

    async def _caller(self, token: str) -> Caller:
        header = jwt.get_unverified_header(token)
        if self._key_set and header.get("alg") in KEY_SET_ALGORITHMS:
            if not (found := await self._key_set.find(header.get("kid"))):
                raise InvalidToken("THUMBNAILER_JWKS_URL has no key with its `kid`")
            claims = self._claims(token, found.key, header["alg"])
            subject_claim = self._settings.jwt_subject_claim
        else:
            claims, subject_claim = self._claims(token, self._secret, "HS256"), "sub"
        if not is_identifier(subject := claims.get(subject_claim)):
            raise InvalidToken(f"`{subject_claim}` is not 1 to 255 characters")
        return Caller(subject, int(claims["exp"]), self.manage_scope in _permissions(claims))

    def _claims(self, token: str, key: Any, algorithm: str) -> Claims:
        audiences = self._settings.jwt_audience
        claims = jwt.decode(
            token,
            key,
            [algorithm],
            issuer=self._settings.jwt_issuer,
            leeway=CLOCK_SKEW,
            options={"require": ["exp"], "verify_iat": False, "verify_aud": False},
        )
        if time.time() >= int(claims["exp"]):
            raise jwt.ExpiredSignatureError
        intended = _audiences(claims)
        if (audiences or claims.get("aud")) and not any(
            audience in audiences for audience in intended
        ):
            raise jwt.InvalidAudienceError
        return claims


def _audiences(claims: Claims) -> list[object]:
    # Cognito's access tokens name their audience in `client_id`.
    if "aud" not in claims and claims.get("token_use") == "access":
        return [claims.get("client_id")]
    return _as_list(claims.get("aud"))


def _permissions(claims: Claims) -> list[object]:
    """Scopes come as a list, or as one string with spaces. A role's name may have spaces."""
    found = _as_list(claims.get("roles"))
    for scopes in claims.get("scope"), claims.get("scp"):
        found += scopes.split(" ") if isinstance(scopes, str) else _as_list(scopes)
    return found


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list) else [value]
