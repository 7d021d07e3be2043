"""What a page declares. Routing, loading, errors and downloads follow from it."""

import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import Any, Generic, TypeVar

from dash import dcc, html

from ..data.errors import InputError
from ..data.row import Row
from ..presentation.key_labels import with_labels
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

    def slot(self, address: Address) -> Content:
        """The place where it loads."""
        wanted = {"name": self.name, "search": address.search, "ignores": self.ignores}
        marks: dict[str, Any] = {"data-waiting": self.waiting, "data-answers": json.dumps(wanted)}
        waiting = html.P(self.waiting, className="hint pending")
        name = {"type": "panel", "name": self.name}
        shown = html.Div(waiting, id=name, className=f"panel {self.name}", **marks)
        return html.Div([dcc.Store(id=name | {"type": "panel-view"}, data=wanted), shown])


@dataclass(frozen=True)
class Page:
    """A page, or a tab of one. ``tables`` download as CSV, and ``files`` as they are, by file name.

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

    def worded(self, error: InputError) -> str:
        """An error with the form's labels, unless it is about TOML that the visitor typed."""
        return with_labels(str(error)) if self.has_scenario and not error.path else str(error)


Result = TypeVar("Result")


class Memo(Generic[Result]):
    """Like ``lru_cache``, but a caller waits for a result that another thread has begun."""

    def __init__(self, most_results: int) -> None:
        self._lock = Lock()
        self._entry = lru_cache(most_results)(lambda key: (Lock(), list[Result]()))

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """What ``compute`` returns. ``key`` must hold all that it depends on."""
        with self._lock:
            lock, results = self._entry(key)
        with lock:
            if not results:
                results.append(compute())
        return results[0]


def remembered(compute: Callable[[Address], Result]) -> Callable[[Address], Result]:
    """``compute``, shared by all that ask for the same address in the same state of the store."""
    memo: Memo[Result] = Memo(most_results=8)

    def shared(address: Address) -> Result:
        key = (address.store.path, address.store.version, address.search)
        return memo.get(key, lambda: compute(address))

    return shared
