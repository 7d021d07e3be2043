"""The harness's folders and file names, which say what was run.

    kemtls/NETWORK/KEX_CA_AUTH_RUN.txt
    pqtls/NETWORK/CA_AUTH_KEX_RUN.txt

Its merge step leaves out the NETWORK folder, and appends the network to the timed metrics.
"""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from ..data.algorithms import canonical_name, find_algorithm
from ..data.combination import find_protocol
from .labels import canonical_label
from .records import Measurement, Run, RunLabels

_LINK = r"\d+(?:\.\d+)?[kmg]?bit_\d+(?:\.\d+)?msdelay|broadband|lte-m|nb-iot"
_NETWORK_FOLDER = re.compile(_LINK, re.IGNORECASE)
_MERGED_METRIC = re.compile(rf"((?:cycles|ticks)_(?:connect|send|recv))_({_LINK})")
_PROTOCOL_OF_KINDS: dict[tuple[str, ...], str] = {
    ("kem", "signature", "kem"): "kemtls",
    ("signature", "signature", "kem"): "tls13",
}
_MOST_WORDS = 12


class Folder(NamedTuple):
    """What a folder's path says of the files in it."""

    protocol: str | None
    network: str | None

    @property
    def sure_network(self) -> str | None:
        """For a file outside the layout, since a folder such as kemtls/maps names no link."""
        return self.network if _NETWORK_FOLDER.fullmatch(self.network or "") else None


def read_folder(parent: str, name: str) -> Folder:
    """The meaning of a folder ``name`` inside a folder ``parent``."""
    if protocol := find_protocol(name):
        known_network = _NETWORK_FOLDER.fullmatch(parent)
        return Folder(protocol, canonical_label("network", parent) if known_network else None)
    protocol = find_protocol(parent)
    if protocol or _NETWORK_FOLDER.fullmatch(name):
        return Folder(protocol, canonical_label("network", name))
    return Folder(None, None)


def read_name(folder: Folder, name: str) -> tuple[RunLabels, int | None] | None:
    """The combination and run that a file's name gives, if it follows the layout."""
    stem = name.rpartition(".")[0] or name
    algorithms, _, run = stem.rpartition("_")
    numbered = run.isdecimal() and len(run) < 16
    if numbered and (combination := _combination(folder, algorithms)):
        return combination, int(run)
    unnumbered = Folder(folder.protocol, folder.sure_network)
    combination = _combination(unnumbered, stem, known_only=True)
    return (combination, None) if combination else None


@lru_cache(maxsize=4096)
def _combination(folder: Folder, stem: str, known_only: bool = False) -> RunLabels | None:
    words = stem.split("_")
    if not 3 <= len(words) <= _MOST_WORDS:
        return None
    for first_cut, second_cut in combinations(range(1, len(words)), 2):
        cuts = words[:first_cut], words[first_cut:second_cut], words[second_cut:]
        names = ["_".join(cut) for cut in cuts]
        kinds = tuple(found.kind for name in names if (found := find_algorithm(name)))
        by_kinds = _PROTOCOL_OF_KINDS.get(kinds)
        # A harness run with an algorithm that the catalogue lacks is still a run.
        by_folder = len(words) == 3 and not known_only and (kinds or folder.network)
        protocol = folder.protocol or by_kinds
        if protocol and (by_kinds or by_folder):
            return _in_order(protocol, folder.network, names, kinds)
    return None


def _in_order(
    protocol: str, network: str | None, names: list[str], kinds: tuple[str, ...]
) -> RunLabels | None:
    first, second, third = map(canonical_name, names)
    is_kemtls = protocol.startswith("kemtls")
    # Names in another order must not put a signature scheme in a KEM's place.
    if len(kinds) == 3 and _PROTOCOL_OF_KINDS.get(kinds) != ("kemtls" if is_kemtls else "tls13"):
        return None
    kex, ca, auth = (first, second, third) if is_kemtls else (third, first, second)
    return RunLabels(protocol, kex, auth, None, ca, network)


def is_merged_metric(metric: str) -> bool:
    """Whether the merge step appended a network to ``metric``."""
    return _MERGED_METRIC.fullmatch(metric) is not None


def split_merged(run: Run) -> list[Run]:
    """One run for each network that ``run`` timed. Its other metrics go to every one."""
    shared = []
    timed: dict[str, list[Measurement]] = {}
    for measurement in run.measurements:
        if merged := _MERGED_METRIC.fullmatch(measurement.metric):
            timed.setdefault(merged[2], []).append(measurement._replace(metric=merged[1]))
        else:
            shared.append(measurement)
    if not timed:
        return [run]
    split = []
    for link, own in timed.items():
        names = {measurement.metric for measurement in own}
        others = [measurement for measurement in shared if measurement.metric not in names]
        combination = run.combination._replace(network=canonical_label("network", link))
        split.append(replace(run, measurements=own + others, combination=combination))
    return split
