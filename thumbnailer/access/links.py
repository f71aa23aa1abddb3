"""The tokens in thumbnail links. Not JWTs: a lookup signs hundreds, so each must be cheap."""

import hmac
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from typing import NamedTuple

PURPOSE = b"thumbnailer:picture link"


class Link(NamedTuple):
    subject: str
    document: str
    expires_at: int


class Links:
    """A token is `expiry.subject.document.signature`, the last three in base64url."""

    def __init__(self, secret: str, period: int) -> None:
        self._key = hmac.digest(secret.encode(), PURPOSE, "sha256")
        self._period = period

    def signer(self, subject: str) -> Callable[[str], str]:
        """Its tokens are the same for a period, so that browsers revalidate; good for one more."""
        expiry = (int(time.time()) // self._period + 2) * self._period
        start = b"%d.%s." % (expiry, _encoded(subject.encode()))

        def sign(document: str) -> str:
            claims = start + _encoded(document.encode())
            return (claims + b"." + self._signature(claims)).decode()

        return sign

    def read(self, token: str) -> Link | None:
        """None unless we signed it. It may have expired."""
        claims, _, signature = token.encode(errors="replace").rpartition(b".")
        if not hmac.compare_digest(signature, self._signature(claims)):
            return None
        expiry, subject, document = claims.split(b".")
        return Link(_decoded(subject), _decoded(document), int(expiry))

    def _signature(self, claims: bytes) -> bytes:
        return _encoded(hmac.digest(self._key, claims, "sha256"))


def _encoded(data: bytes) -> bytes:
    return urlsafe_b64encode(data).rstrip(b"=")


def _decoded(data: bytes) -> str:
    return urlsafe_b64decode(data + b"==").decode()
