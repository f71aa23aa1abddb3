"""What an engine provides, so that one supervisor can run any of them."""

from typing import Protocol, TypeVar


class Child(Protocol):
    """A process or browser context that serves at most one user's document."""

    @property
    def is_alive(self) -> bool:
        """This is false only once the child is known to have died."""

    async def start(self) -> None: ...

    def abort(self) -> None:
        """Cut it off from its document at once. `close` follows."""

    async def close(self) -> None: ...


AnyChild = TypeVar("AnyChild", bound=Child)
MadeChild = TypeVar("MadeChild", bound=Child, covariant=True)


class Engine(Protocol[MadeChild]):
    """A long-lived process that makes children, and itself reads no document."""

    @property
    def is_alive(self) -> bool: ...

    @property
    def has_grown(self) -> bool:
        """Whether it holds much more memory than a new one would."""

    async def start(self) -> None:
        """Raise `SetupError` if this machine cannot run it."""

    def new_child(self) -> MadeChild: ...

    async def close(self) -> None:
        """End the engine and all its children. This works even if `start` failed halfway."""
