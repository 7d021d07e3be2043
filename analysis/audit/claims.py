"""The test of each claim of ``audit.toml``, on any rows that have the tables' columns.

A margin is in per cent, and supports its claim from zero up. A value that the paper rounds is
given half of its last digit.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import partial
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

from ...data.algorithms import find_algorithm
from ...data.bundled import reference_toml
from ...data.formatting import listed, number
from ...data.row import Row
from ..tables import label_of
from .conditions import Condition


class Verdict(StrEnum):
    """How a claim fares."""

    HOLDS = "holds"
    MOSTLY = "mostly"
    FAILS = "fails"
    UNTESTABLE = "no case"


class Finding(NamedTuple):
    """A verdict with the values behind it."""

    verdict: Verdict
    detail: str
    close: bool = False
    """Whether an error as large as the model's could change the verdict."""

    @property
    def label(self) -> str:
        """The verdict, marked where it is close."""
        return f"{self.verdict}{' (close)' * self.close}"


Rule = Callable[[Sequence[float]], Verdict]


def always(margins_pct: Sequence[float]) -> Verdict:
    """For a claim about every case. More than half of them make it mostly true."""
    met = sum(margin >= 0 for margin in margins_pct)
    if met == len(margins_pct):
        return Verdict.HOLDS
    return Verdict.MOSTLY if 2 * met > len(margins_pct) else Verdict.FAILS


def sometimes(margins_pct: Sequence[float]) -> Verdict:
    """For a claim that something can happen."""
    return Verdict.HOLDS if max(margins_pct) >= 0 else Verdict.FAILS


def finding_of(rule: Rule, margins_pct: Sequence[float], error_pct: float, detail: str) -> Finding:
    """The verdict, and whether it stands when every margin moves by ``error_pct``."""
    worse, better = (rule([one + by for one in margins_pct]) for by in (-error_pct, error_pct))
    return Finding(rule(margins_pct), detail, worse != better)


DILITHIUM = ("Dilithium", "ML-DSA")
FALCON = ("Falcon",)


class Pair(NamedTuple):
    """A row that is claimed to need less of ``column`` than another."""

    less: Row
    more: Row
    column: str

    @property
    def saving_pct(self) -> float:
        """Negative where it needs more."""
        return float(100 * (1 - self.less[self.column] / self.more[self.column]))

    @property
    def label(self) -> str:
        """Both combinations, and the network where it matters."""
        timed = self.column == "handshake_ms"
        return f"{label_of(self.less, False)} against {label_of(self.more, timed)}"


def uses(row: Row, role: str, families: Sequence[str]) -> bool:
    """Whether the algorithm in ``role`` belongs to one of ``families``."""
    algorithm = find_algorithm(row[role])
    return algorithm is not None and algorithm.family in families


def _having(rows: Iterable[Row], column: str, **families: Sequence[str]) -> list[Row]:
    """The rows that know ``column``, with these families in these roles.

    For a column that no link changes, there is one row a combination.
    """
    known = [
        row
        for row in rows
        if row[column] and all(uses(row, role, names) for role, names in families.items())
    ]
    if column in ("handshake_ms", "crypto_pct"):
        return known
    return list({label_of(row, False): row for row in known}.values())


def _of_protocol(rows: Iterable[Row], protocol: str) -> list[Row]:
    return [row for row in rows if row["protocol"] == protocol]


def _paired(
    less: Iterable[Row], more: Iterable[Row], column: str, same: Sequence[str] = ("kex", "ca")
) -> list[Pair]:
    """Each of ``less`` with each of ``more`` that agrees in ``same``, and in link for a time."""
    keys = (*same, "network") if column == "handshake_ms" else same
    return [
        Pair(one, other, column)
        for one, other in product(_having(less, column), _having(more, column))
        if all(one[key] == other[key] for key in keys)
    ]


def kemtls_against_pqtls(
    rows: Sequence[Row], column: str, same: Sequence[str] = ("kex", "ca")
) -> list[Pair]:
    """Each KEMTLS row with its PQTLS counterparts."""
    return _paired(_of_protocol(rows, "kemtls"), _of_protocol(rows, "tls13"), column, same)


def _kem_against_dilithium(rows: Sequence[Row], column: str) -> list[Pair]:
    pairs = kemtls_against_pqtls(rows, column)
    return [pair for pair in pairs if uses(pair.more, "auth", DILITHIUM)]


def _falcon_against_dilithium(rows: Sequence[Row], column: str) -> list[Pair]:
    pqtls = _of_protocol(rows, "tls13")
    falcon, dilithium = (_having(pqtls, column, auth=family) for family in (FALCON, DILITHIUM))
    return _paired(falcon, dilithium, column)


def _falcon_against_kemtls(rows: Sequence[Row], column: str) -> list[Pair]:
    falcon = _having(_of_protocol(rows, "tls13"), column, auth=FALCON, ca=FALCON)
    excepted = _having(_on_nb_iot(rows, column), column, auth=["Saber", "NTRU"], ca=["Rainbow"])
    kemtls = [row for row in _of_protocol(rows, "kemtls") if row not in excepted]
    return _paired(falcon, kemtls, column, same=["kex"])


def _smallest_builds(rows: Sequence[Row], column: str) -> list[Pair]:
    largest_first = sorted(_having(rows, column), key=lambda row: -row[column])
    smallest = {(row["protocol"], row["kex"], row["ca"]): row for row in largest_first}
    return kemtls_against_pqtls(list(smallest.values()), column)


def _on_nb_iot(rows: Sequence[Row], column: str) -> list[Row]:
    return [row for row in _having(rows, column) if row["network"] == "nb-iot"]


Margins = tuple[list[float], str]
"""The margins of some cases, and the values behind them in words."""

_ALIKE_PCT = 10
_STRICTLY_PCT = 1e-9
_saving_pct = attrgetter("saving_pct")
_under_rainbow = partial(_having, ca=["Rainbow"])


def _largest_saving(pairs: Sequence[Pair]) -> Margins:
    best = max(pairs, key=_saving_pct)
    detail = f"The largest saving is {number(best.saving_pct)}%: {best.label}."
    if exact := [pair for pair in pairs if round(pair.saving_pct) == 38]:
        detail += f" Exactly 38% is, for one, {max(exact, key=_saving_pct).label}."
    if alike := [pair.saving_pct for pair in pairs if pair.less["ca"] == pair.more["ca"]]:
        detail += f" Under the same CA the largest is {number(max(alike))}%."
    return [best.saving_pct - 37.5], detail


def _savings(pairs: Sequence[Pair], least_pct: float = _STRICTLY_PCT) -> Margins:
    savings_pct = [round(pair.saving_pct, 1) + 0.0 for pair in pairs]
    against = [pair for pair in pairs if pair.saving_pct < least_pct]
    detail = (
        f"True of {len(pairs) - len(against)} of {len(pairs)} pairs, with savings from "
        f"{number(min(savings_pct))}% to {number(max(savings_pct))}%."
    )
    if against and pairs[0].column == "handshake_ms":
        networks = dict.fromkeys(str(pair.less["network"]) for pair in against)
        detail += f" The others are on {listed(list(networks))}."
    if against:
        detail += f" Worst: {min(against, key=_saving_pct).label}."
    return [pair.saving_pct - least_pct for pair in pairs], detail


def _alike(pairs: Sequence[Pair]) -> Margins:
    gaps_pct = [abs(pair.saving_pct) for pair in pairs]
    detail = f"In {len(pairs)} pairs the two differ by at most {max(gaps_pct):.1f}%."
    return [_ALIKE_PCT - gap for gap in gaps_pct], detail


def _within(column: str, low: float, high: float, rows: Sequence[Row]) -> Margins:
    shares_pct = [row[column] for row in rows]
    margins_pct = [100 * min(share / low - 1, 1 - share / high) for share in shares_pct]
    return margins_pct, (
        f"It takes {min(shares_pct):.1f}% to {max(shares_pct):.1f}%, and "
        f"{sum(margin >= 0 for margin in margins_pct)} of {len(shares_pct)} rows are in the range."
    )


def _over_half(rows: Sequence[Row]) -> Margins:
    most = max(rows, key=lambda row: row["crypto_pct"])
    detail = f"The largest share is {most['crypto_pct']:.1f}%: {label_of(most)}."
    return [2 * most["crypto_pct"] - 100 - _STRICTLY_PCT], detail


def _over_200_kB(rows: Sequence[Row]) -> Margins:
    sizes_B = [row["pqc_code_B"] for row in rows]
    detail = f"Those builds hold {min(sizes_B) / 1000:.1f} to {max(sizes_B) / 1000:.1f} kB."
    return [100 * (size_B / 199_950 - 1) for size_B in sizes_B], detail


_TESTS: dict[str, tuple[Rule, Callable[..., Sequence[Any]], Callable[..., Margins]]] = {
    "time_saving": (sometimes, partial(kemtls_against_pqtls, same=["kex"]), _largest_saving),
    "traffic": (sometimes, kemtls_against_pqtls, _savings),
    "kem_beats_dilithium": (always, _kem_against_dilithium, _savings),
    "falcon_beats_dilithium": (always, _falcon_against_dilithium, _savings),
    "falcon_keeps_up": (always, _falcon_against_kemtls, partial(_savings, least_pct=0)),
    "memory": (always, kemtls_against_pqtls, _savings),
    "code_alike": (always, _smallest_builds, _alike),
    "crypto_on_nb_iot": (always, _on_nb_iot, partial(_within, "crypto_pct", 0.75, 1.75)),
    "crypto_over_half": (sometimes, _having, _over_half),
    "rainbow_rom": (always, _under_rainbow, partial(_within, "ca_cert_pct", 32.5, 53.5)),
    "ntru_code": (always, partial(_having, kex=["NTRU"]), _over_200_kB),
}
"""Each claim's rule, what finds its cases in the rows, and what gives their margins."""


class Claim(NamedTuple):
    """A statement of the paper in our words."""

    key: str
    statement: str
    reading: str
    column: str
    no_case: str = "These rows hold no such pair."

    def under(self, condition: Condition) -> Finding:
        """How the claim fares on the condition's rows."""
        rule, cases_in, margins_of = _TESTS[self.key]
        if not (cases := cases_in(condition.rows, self.column)):
            return Finding(Verdict.UNTESTABLE, self.no_case)
        margins_pct, detail = margins_of(cases)
        return finding_of(rule, margins_pct, condition.errors_pct.get(self.column, 0.0), detail)


CLAIMS = [Claim(key, **words) for key, words in reference_toml("audit.toml")["claims"].items()]
