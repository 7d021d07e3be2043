"""The keys of ``[today]`` for a captured handshake, with a guess for what encryption hides."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, product, takewhile
from statistics import median
from typing import Any, NamedTuple

from ...data.algorithms import Algorithm
from ...data.algorithms.types import NO_KEX
from ...data.combination import CHAIN_KEYS, PSK, X509
from ...data.evidence import Grade
from ...data.row import group_by
from ...planner.scenario import Scenario
from ...planner.scenario.tables.handshake import AS_ROOT, CLASSICAL, POST_QUANTUM
from ..observed import Run, median_of
from ..observed.capture_point import took_extra_round
from ..observed.matching import is_mutual, known_parts
from .draft import Draft, Finding, source_of

_USUAL_CAS = ("RSA-2048", "ECDSA-P-256", "ML-DSA-44", "ML-DSA-65", "ML-DSA-87")
# X.509 beyond key and signature: from a bare test certificate to one with many extensions.
_LEAST_OVERHEAD_B, _MOST_OVERHEAD_B = 60, 1300
_TWO_CERTIFICATES_OVERHEAD_B = 700
"""From here on, a hidden chain may be one large certificate or two small ones."""
_MOST_CERTIFICATES = 4
_ENTRY_B = 5
"""What a hidden chain's size also counts for each certificate after the first."""
_BESIDE_THE_CHAIN_B = {"client": 100, "server": 150}
"""More than Finished, the usual extensions and all headers, so that a hello takes the rest."""
_RSA_KEX = "RSA-key-transport"
_LARGEST_CLASSICAL_SHARE_B = 700


class _Chain(NamedTuple):
    ca: Algorithm
    sizes_B: list[int]
    overhead_B: float


class CapturedHandshake:
    """Reads the runs of one kind. ``told`` is what the user has said of that handshake."""

    def __init__(self, runs: Sequence[Run], draft: Draft, told: dict[str, Any]) -> None:
        self.runs, self.source = runs, source_of([run.file for run in runs])
        self._known = told | known_parts(runs[0])
        self._known |= {"kex": _RSA_KEX} if self._known.get("kex") == "RSA" else {}
        _add_unknown_kex(draft, runs, self.source)
        self._catalogue = draft.scenario.catalogue
        self.keys: dict[str, Finding] = {}
        self.certificate_overhead: Finding | None = None
        self.refused_share: str | None = None
        self._read()

    def seen(self, value: Any) -> Finding:
        """A value that the packets show."""
        return Finding(value, self.runs[0].evidence, self.source)

    def _seen(self, key: str, value: Any) -> None:
        self.keys[key] = self.seen(value)

    def _algorithm(self, key: str, kind: str, default: str) -> Algorithm:
        found = self._catalogue.find(self._known.get(key, ""), kind)
        if found and found.kind == kind:
            self._seen(key, found.name)
            return found
        self.keys[key] = Finding(default)
        return self._catalogue[default]

    def _read(self) -> None:
        first = self.runs[0]
        self._seen("protocol", self._known["protocol"])
        without_kex = self._known.get("kex") == NO_KEX.name
        credential = self._known.get("credential", PSK if without_kex else X509)
        is_known = "credential" in self._known
        self.keys["credential"] = self.seen(credential) if is_known else Finding(credential)
        if without_kex and credential == PSK:
            self._seen("kex", NO_KEX.name)
        else:
            self._other_share(self._algorithm("kex", "kem", CLASSICAL["kem"]).name)
        if (tag_B := first.number("tag_B")) in (8, 16):
            self._seen("tag_B", int(tag_B))
        if credential == PSK:
            if identity_B := median_of(self.runs, "psk_identity_B"):
                self._seen("psk_identity_B", round(identity_B))
            return
        mutual, guess = is_mutual(first), Finding(bool(self._known.get("mutual")))
        self.keys["mutual"] = guess if mutual is None else self.seen(mutual)
        server = self._credentials("server", credential, CLASSICAL["signature"])
        if self.keys["mutual"].value:
            self._credentials("client", credential, server.name)

    def _other_share(self, agreed: str) -> None:
        """A second key share, or a first one that the server refused with a HelloRetryRequest."""
        names = str(self.runs[0].metrics.get("offered_shares", "")).split()
        shares = (self._catalogue.find(name, "kem") for name in names)
        if not (other := next((one.name for one in shares if one and one.name != agreed), None)):
            return
        is_refused = took_extra_round(self.runs[0])
        self._seen("kex", other if is_refused else agreed)
        self._seen("fallback_kex", agreed if is_refused else other)
        self._seen("fallback_share", not is_refused)
        self.refused_share = other if is_refused else None

    def _credentials(self, side: str, credential: str, default: str) -> Algorithm:
        auth_key, ca_key, between_key, sizes_key = CHAIN_KEYS[side]
        leaf = self._algorithm(auth_key, "signature", default)
        chain_B = median_of(self.runs, f"{side}_chain_B")
        if not chain_B and (flight_B := median_of(self.runs, f"{side}_encrypted_B")):
            # Joined or padded records hide the messages, so the chain takes what is left.
            chain_B = flight_B - leaf.output_B - _BESIDE_THE_CHAIN_B[side]
        if credential != X509:
            if chain_B and chain_B >= leaf.public_key_B:
                self._seen(sizes_key, [round(chain_B)])
            return leaf
        each_B = (median_of(self.runs, f"{side}_certificate_{place}_B") for place in count(1))
        visible_B = [round(size_B or 0) for size_B in takewhile(bool, each_B)]
        chain = next(self._chains(side, leaf, chain_B, visible_B), None) if chain_B else None
        self._algorithm(ca_key, "signature", (chain.ca if chain else leaf).name)
        if chain is None:
            if between_key in self._known:
                self.keys[between_key] = Finding(list(self._known[between_key]))
            return leaf
        self._seen(sizes_key, chain.sizes_B)
        is_alone = len(chain.sizes_B) == 1 and chain.overhead_B < _TWO_CERTIFICATES_OVERHEAD_B
        counted = bool(visible_B) or is_alone or between_key in self._known
        between = [AS_ROOT] * (len(chain.sizes_B) - 1)
        if not counted:
            self.keys[between_key] = Finding(between)
        elif between or between_key in self._known:
            self._seen(between_key, between)
        if side == "server":
            grade = Grade.MODELLED if counted else Grade.ASSUMED
            self.certificate_overhead = Finding(round(chain.overhead_B), grade, self.source)
        return leaf

    def _chains(
        self, side: str, leaf: Algorithm, chain_B: float, visible_B: list[int]
    ) -> Iterator[_Chain]:
        """The chains that have this size, the most likely first."""
        _, ca_key, between_key, _ = CHAIN_KEYS[side]
        told = self._catalogue.find(self._known.get(ca_key, ""), "signature")
        cas = [told] if told else [leaf, *map(self._catalogue.__getitem__, _USUAL_CAS)]
        lengths: Sequence[int] = range(1, _MOST_CERTIFICATES + 1)
        if visible_B:
            lengths = [len(visible_B)]
        elif between_key in self._known:
            # The packets overrule a chain that is too long for their bytes.
            lengths = range(1 + len(self._known[between_key]), 0, -1)
        for most_B, ca, length in product((_MOST_OVERHEAD_B, float("inf")), cas, lengths):
            bare_B = [key.public_key_B + ca.output_B for key in (leaf, *[ca] * (length - 1))]
            total_B = sum(visible_B) or chain_B - _ENTRY_B * (length - 1)
            overhead_B = (total_B - sum(bare_B)) / length
            sizes_B = visible_B or [round(size_B + overhead_B) for size_B in bare_B]
            sizes_B[0] += round(total_B) - sum(sizes_B)
            least_B = min(a - b for a, b in zip(sizes_B, bare_B, strict=True))
            if least_B >= _LEAST_OVERHEAD_B and overhead_B <= most_B:
                yield _Chain(ca, sizes_B, overhead_B)


def _add_unknown_kex(draft: Draft, runs: Sequence[Run], source: str) -> None:
    """Adds a key exchange that the catalogue lacks, with the sizes that the packets show."""
    catalogue, parts = draft.scenario.catalogue, known_parts(runs[0])
    name = _RSA_KEX if parts.get("kex") == "RSA" else parts.get("kex", "")
    up_B, down_B = (median_of(runs, f"{side}_share_B") for side in ("client", "server"))
    if not up_B or catalogue.find(name, "kem"):
        return
    is_classical = max(up_B, down_B or 0) <= _LARGEST_CLASSICAL_SHARE_B or name.startswith("FFDHE")
    like = (CLASSICAL if is_classical else POST_QUANTUM)["kem"]
    table = {"based_on": like, "public_key_B": round(up_B), "ciphertext_B": round(down_B or up_B)}
    if name == _RSA_KEX and (key := catalogue.find(parts.get("auth", ""))):
        # The client encrypts to the server's key, so the server sends no key share.
        _, private, public = key.implementation("fast").cycles
        table |= {"public_key_B": 0, "keygen_cycles": 0}
        table |= {"encaps_cycles": public, "decaps_cycles": private} if public and private else {}
    else:
        draft.note("unknown-kex", kex=name, like=like)
    draft.change({"algorithms": {name: table | {"source": source}}})


def commonest_kind(runs: Sequence[Run]) -> list[Run]:
    """The runs of the handshake that occurs most often, with a chain of about one size."""

    def kind(run: Run) -> tuple[object, ...]:
        return *known_parts(run).items(), is_mutual(run), took_extra_round(run)

    alike = max(group_by(runs, kind).values(), key=len)
    chains_B = Counter(run.number("server_chain_B") or 0 for run in alike)
    usual_B = max(chains_B, key=lambda size_B: (chains_B[size_B], -abs(size_B - median(chains_B))))
    return [
        run for run in alike if abs((run.number("server_chain_B") or 0) - usual_B) <= 0.05 * usual_B
    ]


def with_handshake(scenario: Scenario, keys: dict[str, Finding]) -> Scenario:
    """``scenario`` with these keys as its one handshake, on today's library."""
    today = scenario.today
    kept = {"library": today.library, "implementation": today.implementation[:1] or None}
    # The captured link counts, whatever coverage the product is planned for.
    unused = ["handshake", "today", "energy", "budget", "radio.coverage_level"]
    bare = scenario.vary(dict.fromkeys(unused + ["library"] * scenario.switches_library))
    return bare.vary({"handshake": kept | {key: one.written() for key, one in keys.items()}})
