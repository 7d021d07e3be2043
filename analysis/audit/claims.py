"""Each claim, how it is read, and its test on any rows that have the tables' columns.

A margin is in per cent, and supports its claim from zero up. A value that the paper rounds is
given half of its last digit.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from ...data.algorithms import find_algorithm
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
NTRU = ("NTRU",)
RAINBOW = ("Rainbow",)
SABER = ("Saber",)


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


def having(rows: Iterable[Row], column: str) -> list[Row]:
    """The rows that know ``column``. For one that no link changes, a row a combination."""
    known = [row for row in rows if row[column]]
    if column in ("handshake_ms", "crypto_pct"):
        return known
    return list({label_of(row, False): row for row in known}.values())


def of_protocol(rows: Iterable[Row], protocol: str) -> list[Row]:
    """The rows of one protocol."""
    return [row for row in rows if row["protocol"] == protocol]


def paired(
    less: Iterable[Row], more: Iterable[Row], column: str, same: Sequence[str] = ("kex", "ca")
) -> list[Pair]:
    """Each of ``less`` with each of ``more`` that agrees in ``same``, and in link for a time."""
    keys = (*same, "network") if column == "handshake_ms" else same
    rivals = having(more, column)
    return [
        Pair(one, other, column)
        for one in having(less, column)
        for other in rivals
        if all(one[key] == other[key] for key in keys)
    ]


def kemtls_against_pqtls(
    rows: Sequence[Row], column: str, same: Sequence[str] = ("kex", "ca")
) -> list[Pair]:
    """Each KEMTLS row with its PQTLS counterparts."""
    return paired(of_protocol(rows, "kemtls"), of_protocol(rows, "tls13"), column, same)


_ALIKE_PCT = 10
_STRICTLY_PCT = 1e-9
_NO_PAIR = Finding(Verdict.UNTESTABLE, "These rows hold no such pair.")


class Claim(NamedTuple):
    """A statement of the paper in our words. ``test`` takes rows and the error of ``column``."""

    key: str
    statement: str
    reading: str
    column: str
    test: Callable[[Sequence[Row], float], Finding]

    def under(self, condition: Condition) -> Finding:
        """How the claim fares on the condition's rows."""
        return self.test(condition.rows, condition.errors_pct.get(self.column, 0.0))


def _best(pairs: Sequence[Pair]) -> Pair:
    return max(pairs, key=lambda pair: pair.saving_pct)


def _time_saving(rows: Sequence[Row], error_pct: float) -> Finding:
    pairs = kemtls_against_pqtls(rows, "handshake_ms", same=("kex",))
    if not pairs:
        return _NO_PAIR
    best = _best(pairs)
    detail = f"The largest saving is {number(best.saving_pct)}%: {best.label}."
    if exact := [pair for pair in pairs if round(pair.saving_pct) == 38]:
        detail += f" Exactly 38% is, for one, {_best(exact).label}."
    if alike := [pair for pair in pairs if pair.less["ca"] == pair.more["ca"]]:
        detail += f" Under the same CA the largest is {number(_best(alike).saving_pct)}%."
    return finding_of(sometimes, [best.saving_pct - 37.5], error_pct, detail)


def _traffic(rows: Sequence[Row], error_pct: float) -> Finding:
    pairs = kemtls_against_pqtls(rows, "traffic_B")
    if not pairs:
        return _NO_PAIR
    savings_pct = [pair.saving_pct - _STRICTLY_PCT for pair in pairs]
    return finding_of(sometimes, savings_pct, error_pct, _tally(pairs, savings_pct))


def _tally(pairs: Sequence[Pair], margins_pct: Sequence[float]) -> str:
    savings_pct = [round(pair.saving_pct, 1) + 0.0 for pair in pairs]
    against = [pair for pair, margin in zip(pairs, margins_pct, strict=True) if margin < 0]
    detail = (
        f"True of {len(pairs) - len(against)} of {len(pairs)} pairs, with savings from "
        f"{number(min(savings_pct))}% to {number(max(savings_pct))}%."
    )
    if not against:
        return detail
    if pairs[0].column == "handshake_ms":
        networks = dict.fromkeys(str(pair.less["network"]) for pair in against)
        detail += f" The others are on {listed(list(networks))}."
    return f"{detail} Worst: {min(against, key=lambda pair: pair.saving_pct).label}."


def _every_pair(pairs: Sequence[Pair], error_pct: float, ties_count: bool = False) -> Finding:
    if not pairs:
        return _NO_PAIR
    margins_pct = [pair.saving_pct - (0 if ties_count else _STRICTLY_PCT) for pair in pairs]
    return finding_of(always, margins_pct, error_pct, _tally(pairs, margins_pct))


def _signed_with(rows: Sequence[Row], families: Sequence[str]) -> list[Row]:
    return [row for row in of_protocol(rows, "tls13") if uses(row, "auth", families)]


def _kem_beats_dilithium(rows: Sequence[Row], error_pct: float) -> Finding:
    pairs = paired(of_protocol(rows, "kemtls"), _signed_with(rows, DILITHIUM), "handshake_ms")
    return _every_pair(pairs, error_pct)


def _falcon_beats_dilithium(rows: Sequence[Row], error_pct: float) -> Finding:
    pairs = paired(_signed_with(rows, FALCON), _signed_with(rows, DILITHIUM), "handshake_ms")
    return _every_pair(pairs, error_pct)


def _falcon_keeps_up(rows: Sequence[Row], error_pct: float) -> Finding:
    def is_excepted(row: Row) -> bool:
        small_kem = uses(row, "auth", (*SABER, *NTRU))
        return small_kem and uses(row, "ca", RAINBOW) and row["network"] == "nb-iot"

    falcon = [row for row in _signed_with(rows, FALCON) if uses(row, "ca", FALCON)]
    kemtls = [row for row in of_protocol(rows, "kemtls") if not is_excepted(row)]
    pairs = paired(falcon, kemtls, "handshake_ms", same=("kex",))
    return _every_pair(pairs, error_pct, ties_count=True)


def _memory(rows: Sequence[Row], error_pct: float) -> Finding:
    return _every_pair(kemtls_against_pqtls(rows, "peak_memory_B"), error_pct)


def _code_alike(rows: Sequence[Row], error_pct: float) -> Finding:
    largest_first = sorted(having(rows, "pqc_code_B"), key=lambda row: -row["pqc_code_B"])
    smallest = {(row["protocol"], row["kex"], row["ca"]): row for row in largest_first}
    pairs = kemtls_against_pqtls(list(smallest.values()), "pqc_code_B")
    if not pairs:
        return _NO_PAIR
    gaps_pct = [abs(pair.saving_pct) for pair in pairs]
    detail = f"In {len(pairs)} pairs the two differ by at most {max(gaps_pct):.1f}%."
    return finding_of(always, [_ALIKE_PCT - gap for gap in gaps_pct], error_pct, detail)


def _within(shares_pct: Sequence[float], low: float, high: float, error_pct: float) -> Finding:
    margins_pct = [100 * min(share / low - 1, 1 - share / high) for share in shares_pct]
    detail = (
        f"It takes {min(shares_pct):.1f}% to {max(shares_pct):.1f}%, and "
        f"{sum(margin >= 0 for margin in margins_pct)} of {len(shares_pct)} rows are in the range."
    )
    return finding_of(always, margins_pct, error_pct, detail)


def _crypto_on_nb_iot(rows: Sequence[Row], error_pct: float) -> Finding:
    shares = [row["crypto_pct"] for row in having(rows, "crypto_pct") if row["network"] == "nb-iot"]
    if not shares:
        return Finding(Verdict.UNTESTABLE, "No row has a crypto share on NB-IoT.")
    return _within(shares, 0.75, 1.75, error_pct)


def _crypto_over_half(rows: Sequence[Row], error_pct: float) -> Finding:
    most = max(having(rows, "crypto_pct"), key=lambda row: row["crypto_pct"], default=None)
    if most is None:
        return Finding(Verdict.UNTESTABLE, "No row has a crypto share.")
    detail = f"The largest share is {most['crypto_pct']:.1f}%: {label_of(most)}."
    return finding_of(sometimes, [2 * most["crypto_pct"] - 100 - _STRICTLY_PCT], error_pct, detail)


def _rainbow_rom(rows: Sequence[Row], error_pct: float) -> Finding:
    shares = [row["ca_cert_pct"] for row in having(rows, "ca_cert_pct") if uses(row, "ca", RAINBOW)]
    if not shares:
        return Finding(Verdict.UNTESTABLE, "No such row: Rainbow was broken, and is no standard.")
    return _within(shares, 32.5, 53.5, error_pct)


def _ntru_code(rows: Sequence[Row], error_pct: float) -> Finding:
    sizes_B = [row["pqc_code_B"] for row in having(rows, "pqc_code_B") if uses(row, "kex", NTRU)]
    if not sizes_B:
        return Finding(Verdict.UNTESTABLE, "No such row: NIST did not standardise NTRU.")
    detail = f"Those builds hold {min(sizes_B) / 1000:.1f} to {max(sizes_B) / 1000:.1f} kB."
    return finding_of(
        always, [100 * (size_B / 199_950 - 1) for size_B in sizes_B], error_pct, detail
    )


CLAIMS = (
    Claim(
        "time_saving",
        "KEMTLS shortens a handshake by up to 38%",
        "The paper names no pair, so any with the same key exchange and link may reach it, "
        "even under different CAs. A larger saving counts in its favour.",
        "handshake_ms",
        _time_saving,
    ),
    Claim(
        "traffic",
        "KEMTLS can save traffic",
        "One pair with the same key exchange and CA is enough.",
        "traffic_B",
        _traffic,
    ),
    Claim(
        "kem_beats_dilithium",
        "Any KEM authenticates faster than Dilithium",
        "KEMTLS against PQTLS with a Dilithium server key; same key exchange, CA and link.",
        "handshake_ms",
        _kem_beats_dilithium,
    ),
    Claim(
        "falcon_beats_dilithium",
        "A client is faster with Falcon than with Dilithium",
        "The two as PQTLS's server key; same key exchange, CA and link.",
        "handshake_ms",
        _falcon_beats_dilithium,
    ),
    Claim(
        "falcon_keeps_up",
        "PQTLS with Falcon keeps up with any KEMTLS",
        "Falcon as server key and CA; same key exchange and link. The paper's own exception, a "
        "SABER or NTRU server key under Rainbow on NB-IoT, is left out.",
        "handshake_ms",
        _falcon_keeps_up,
    ),
    Claim(
        "memory",
        "KEMTLS needs less memory than PQTLS",
        "Same key exchange and CA, so the Rainbow rows have no counterpart. The paper's stack "
        "values are a constant for each algorithm, not measurements.",
        "peak_memory_B",
        _memory,
    ),
    Claim(
        "code_alike",
        "Both protocols need about as much code",
        f"Within {_ALIKE_PCT}%, for each one's smallest build with a given key exchange and CA.",
        "pqc_code_B",
        _code_alike,
    ),
    Claim(
        "crypto_on_nb_iot",
        "Crypto is 0.8% to 1.7% of an NB-IoT handshake",
        "Every NB-IoT row lies in that range. A lower share misses it, but strengthens the "
        "authors' point that the link dominates.",
        "crypto_pct",
        _crypto_on_nb_iot,
    ),
    Claim(
        "crypto_over_half",
        "Crypto can be over half of a handshake",
        "One row on any link is enough.",
        "crypto_pct",
        _crypto_over_half,
    ),
    Claim(
        "rainbow_rom",
        "A Rainbow CA certificate fills 33% to 53% of the ROM",
        "Every row with a Rainbow CA lies in that range.",
        "ca_cert_pct",
        _rainbow_rom,
    ),
    Claim(
        "ntru_code",
        "NTRU key exchange needs over 200 kB of code",
        "All post-quantum code of each build with it, to the table's 0.1 kB.",
        "pqc_code_B",
        _ntru_code,
    ),
)
