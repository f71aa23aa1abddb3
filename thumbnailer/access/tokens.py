"""Finds out who is asking, from a bearer token or from the token in a link."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import jwt

from ..errors import ThumbnailerError
from ..identifiers import is_identifier
from ..settings import Settings
from .key_set import KeySet
from .links import FOR_THUMBNAIL, Link, Links

KEY_SET_ALGORITHMS = (
    *("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"),
)
# How far an issuer's clock may run ahead of ours. This leeway never extends a token's `exp`.
CLOCK_SKEW = 60
# A grid sends the same token with every request, and checking its signature costs more than the
# rest of the request. So we remember the result.
REMEMBER_SECONDS = 60
REMEMBER_BYTES = 2**23
SCOPE_CLAIMS = ("scope", "scp")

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
        old = [settings.old_secret.get_secret_value()] if settings.old_secret else []
        self.links = Links(secret, settings.link_lifetime)
        self._accepted_secrets = [secret, *old]
        self._accepted_links = [self.links, *(Links(each, settings.link_lifetime) for each in old)]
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
            "iss": next(iter(self._settings.jwt_issuer), None),
            "aud": next(iter(self._settings.jwt_audience), None),
        }
        return jwt.encode(
            {name: value for name, value in claims.items() if value}, self._secret, "HS256"
        )

    def verify_link(self, token: str, purpose: bytes = FOR_THUMBNAIL) -> Link:
        readings = (links.read(token, purpose) for links in self._accepted_links)
        if not (link := next(filter(None, readings), None)):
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
            manage_claim = self._settings.jwt_manage_claim
        else:
            claims, subject_claim, manage_claim = self._own_claims(token), "sub", None
        # Cognito gives an ID token the same issuer, keys and audience as an access token.
        if claims.get("token_use") == "id":
            raise InvalidToken("it is an ID token, and not an access token")
        if not is_identifier(subject := claims.get(subject_claim)):
            raise InvalidToken(f"`{subject_claim}` is not 1 to 255 characters")
        may_manage = self.manage_scope in _permissions(claims, manage_claim)
        return Caller(subject, int(claims["exp"]), may_manage)

    def _own_claims(self, token: str) -> Claims:
        for secret in self._accepted_secrets:
            with suppress(jwt.InvalidSignatureError):
                return self._claims(token, secret, "HS256")
        raise jwt.InvalidSignatureError

    def _claims(self, token: str, key: Any, algorithm: str) -> Claims:
        audiences = self._settings.jwt_audience
        claims = jwt.decode(
            token,
            key,
            [algorithm],
            issuer=self._settings.jwt_issuer or None,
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


def _permissions(claims: Claims, only_claim: str | None) -> list[object]:
    """Scopes come as a list, or as one string with spaces. A role's name may have spaces."""
    found: list[object] = []
    for name in [only_claim] if only_claim else [*SCOPE_CLAIMS, "roles"]:
        value = _claim_at(claims, name)
        found += (
            value.split(" ") if name in SCOPE_CLAIMS and isinstance(value, str) else _as_list(value)
        )
    return found


def _claim_at(claims: object, path: str) -> object:
    """Follow a path such as `realm_access.roles`. A name on the way may have dots of its own."""
    if not isinstance(claims, dict):
        return None
    if path in claims:
        return claims[path]
    inner = (
        _claim_at(value, path.removeprefix(f"{name}."))
        for name, value in claims.items()
        if path.startswith(f"{name}.")
    )
    return next(filter(None, inner), None)


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list) else [value]
