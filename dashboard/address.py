"""What a visitor is looking at: the URL's parameters, and the store behind them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode

from ..data.errors import InputError, suggest
from ..data.store import Store

Parameters = Mapping[str, str | int | Sequence[str] | None]


def query_string(parameters: Parameters) -> str:
    """``parameters`` as the part of a URL after the question mark."""
    return urlencode({name: value for name, value in parameters.items() if value}, doseq=True)


def url(path: str, **parameters: str | int | Sequence[str] | None) -> str:
    """A link inside the dashboard."""
    return f"{path}?{query_string(parameters)}".rstrip("?")


@dataclass(frozen=True)
class Address:
    """A page is a function of this alone, so a URL restores it and visitors share no state."""

    store: Store
    parameters: Mapping[str, list[str]]

    @classmethod
    def parse(cls, store: Store, search: str | bytes) -> "Address":
        """The parameters of a URL's query string."""
        search = search if isinstance(search, str) else search.decode(errors="replace")
        return cls(store, parse_qs(search.removeprefix("?")))

    @property
    def search(self) -> str:
        """The query string that restores this address."""
        return query_string(self.parameters)

    def values(self, name: str) -> list[str]:
        """Every value of a parameter."""
        return self.parameters.get(name, [])

    def text(self, name: str, default: str = "") -> str:
        """A parameter's last value."""
        return (self.values(name) or [default])[-1]

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        """A parameter that is one of ``choices``; unless told, the first is the default."""
        value = self.text(name, default or next(iter(choices)))
        if value not in choices:
            raise InputError(f"The address asks for {name} {value!r}", suggest(value, choices))
        return value

    def number(self, name: str, default: float, label: str = "") -> float:
        """A parameter that is a finite number. An error calls it ``label``."""
        try:
            value = float(self.text(name, str(default)))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            problem = f"{label or name} is {self.text(name)!r}"
            raise InputError(problem, "Give a number, such as 12.5.")
        return value

    def changed(self, **parameters: str | Sequence[str] | None) -> "Address":
        """This address with some parameters replaced, or removed by None."""
        return Address.parse(self.store, query_string({**self.parameters, **parameters}))

    def link(self, path: str, **parameters: str | Sequence[str] | None) -> str:
        """A link to ``path`` that keeps this address's other parameters."""
        return url(path, **self.changed(**parameters).parameters)
