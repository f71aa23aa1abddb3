"""Who is asking: callers' tokens, and the narrower ones in thumbnail links."""

import hmac
import time
from dataclasses import dataclass
from typing import Any

import jwt

from ..errors import ThumbnailerError
from ..identifiers import is_identifier
from ..settings import Settings
from .key_set import KeySet

LINK_AUDIENCE = "thumbnailer:link"
KEY_SET_ALGORITHMS = (
    *("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"),
)
# A grid sends one token with every request, and checking a signature costs more than the rest.
REMEMBER_SECONDS = 60
REMEMBER_COUNT = 10_000


class InvalidToken(ThumbnailerError):
    def __init__(self, cause: str) -> None:
        super().__init__("unauthorized", "The token is invalid or has expired.", cause=cause)


@dataclass(frozen=True)
class Caller:
    subject: str
    expires_at: float
    may_manage: bool = False
    only_document: str | None = None


class Tokens:
    def __init__(self, settings: Settings, secret: str) -> None:
        self._settings = settings
        self._secret = secret
        self._link_key = hmac.digest(secret.encode(), LINK_AUDIENCE.encode(), "sha256")
        self._key_set = KeySet(settings.jwks_url) if settings.jwks_url else None
        self._remembered: dict[tuple[str, bool], tuple[Caller, float]] = {}

    def issue(self, subject: str, lifetime: int, *, manage: bool) -> str:
        claims = {
            "sub": subject,
            "exp": int(time.time()) + lifetime,
            "scope": "manage" if manage else None,
            "iss": self._settings.jwt_issuer,
            "aud": self._settings.jwt_audience,
        }
        return jwt.encode({name: it for name, it in claims.items() if it}, self._secret, "HS256")

    def link(self, subject: str, document: str) -> str:
        """The same for a whole period, so that browsers can revalidate; good for one more."""
        period = self._settings.link_lifetime
        expiry = (int(time.time()) // period + 2) * period
        claims = {"sub": subject, "doc": document, "aud": LINK_AUDIENCE, "exp": expiry}
        return jwt.encode(claims, self._link_key, "HS256")

    async def verify(self, token: str, *, is_link: bool = False) -> Caller:
        caller, until = self._remembered.get((token, is_link), (None, 0))
        if caller and time.time() < until:
            return caller
        try:
            claims = self._link_claims(token) if is_link else await self._claims(token)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InvalidToken(type(error).__name__) from None
        if not is_identifier(claims["sub"]):
            raise InvalidToken("`sub` is not 1 to 255 characters")
        scope = claims.get("scope")
        scopes = (
            scope.split() if isinstance(scope, str) else scope if isinstance(scope, list) else []
        )
        document = claims["doc"] if is_link else None
        caller = Caller(claims["sub"], int(claims["exp"]), "manage" in scopes, document)
        if len(self._remembered) >= REMEMBER_COUNT:
            self._remembered.clear()
        until = min(caller.expires_at, time.time() + REMEMBER_SECONDS)
        self._remembered[token, is_link] = caller, until
        return caller

    def _link_claims(self, token: str) -> dict[str, Any]:
        required = ["sub", "exp", "doc"]
        return jwt.decode(
            token, self._link_key, ["HS256"], audience=LINK_AUDIENCE, options={"require": required}
        )

    async def _claims(self, token: str) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        algorithm = header.get("alg")
        key: Any = self._secret
        if self._key_set and algorithm in KEY_SET_ALGORITHMS:
            if not (found := await self._key_set.find(header.get("kid"))):
                raise InvalidToken("THUMBNAILER_JWKS_URL has no key with its `kid`")
            key = found.key
        else:
            algorithm = "HS256"
        return jwt.decode(
            token,
            key,
            [algorithm],
            issuer=self._settings.jwt_issuer,
            audience=self._settings.jwt_audience,
            # An issuer's clock may run a little ahead of ours; `exp` and `nbf` are what count.
            options={"require": ["sub", "exp"], "verify_iat": False},
        )
