"""What a page declares. Routing, loading, errors and downloads follow from it."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import Any, Generic, TypeVar

from ..data.row import Row
from .address import Address

# Anything that Dash takes as children: a component, text, None, or a list of them.
Content = Any


@dataclass(frozen=True)
class Panel:
    """A part of a page that loads on its own, and again when a parameter changes.

    It stays as it is, with its focus and scroll position, when only one of ``ignores`` changes.
    A panel that would only repeat another's error keeps quiet, unless it ``shows_errors``.
    """

    name: str
    render: Callable[[Address], Content]
    ignores: tuple[str, ...] = ()
    shows_errors: bool = False
    waiting: str = "Computing…"


@dataclass(frozen=True)
class Page:
    """A page. ``tables`` download as CSV, and ``files`` as they are, by file name.

    ``complete`` fills in parameters that the address should hold from the start. The header carries
    the product from one page that ``has_scenario`` to the next. ``unfold`` gives the content of a
    folded section, by its name, when that is first opened.
    """

    name: str
    title: str
    question: str
    layout: Callable[[Address], Content]
    panels: Sequence[Panel]
    tables: Mapping[str, Callable[[Address], Sequence[Row]]] = field(default_factory=dict)
    files: Mapping[str, Callable[[Address], str]] = field(default_factory=dict)
    complete: Callable[[Address], Address] = lambda address: address
    has_scenario: bool = False
    unfold: Callable[[Address, str], Content] = lambda address, name: None

    @property
    def path(self) -> str:
        """The page's route."""
        return f"/{self.name}"


Result = TypeVar("Result")


class Memo(Generic[Result]):
    """Like ``lru_cache``, but a caller waits for a result that another thread has begun."""

    def __init__(self, most_results: int) -> None:
        self._lock = Lock()
        self._future_of: Callable[[Hashable], Future[Result]] = lru_cache(most_results)(
            lambda _: Future()
        )

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """What ``compute`` returns or raises. ``key`` must hold all that it depends on."""
        with self._lock:
            future = self._future_of(key)
            is_first = not (future.running() or future.done())
            if is_first:
                future.set_running_or_notify_cancel()
        if is_first:
            try:
                future.set_result(compute())
            except BaseException as error:
                future.set_exception(error)
        return future.result()


def remembered(compute: Callable[[Address], Result]) -> Callable[[Address], Result]:
    """``compute``, shared by all that ask for the same address in the same state of the store."""
    memo: Memo[Result] = Memo(most_results=8)

    def shared(address: Address) -> Result:
        key = (address.store.path, address.store.version, address.search)
        return memo.get(key, lambda: compute(address))

    return shared
