"""The names in a log: labels, which say what a run was, and metrics, in the tables' units."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from ..data.algorithms import canonical_name
from ..data.bundled import reference_toml
from ..data.combination import find_protocol
from .records import RunLabels

LABELS = RunLabels._fields

_WORDS = reference_toml("log-words.toml")
_NOTHING = {"", "-", "none", "no", "n/a", "na", "null"}
_IN_PATH = re.compile(rf"(?:^|[/\\_])({'|'.join(LABELS)})=([^/\\_]+)")
_EXTENSION = re.compile(r"\.[A-Za-z]{1,4}$")


@lru_cache(maxsize=1024)
def canonical_label(key: str, spelling: str) -> str | None:
    """The one spelling of a protocol, algorithm or network. An unknown one stays as it is."""
    spelling = spelling.strip()
    if spelling.casefold() in _NOTHING:
        return None
    letters = "".join(filter(str.isalnum, spelling.casefold()))
    if key == "protocol":
        return find_protocol(letters.replace("tlsv", "tls")) or spelling
    if key == "network":
        return str(_WORDS["networks"].get(letters, spelling))
    return canonical_name(spelling)


def labels_for_name(labels: Mapping[str, str]) -> str:
    """``labels`` as a part of a file name, such as ``_kex=Kyber512_network=nb-iot``."""
    escaped = {key: quote(value, safe="+").replace("_", "%5F") for key, value in labels.items()}
    return "".join(f"_{key}={escaped[key]}" for key in LABELS if key in escaped)


def labels_in_path(name: str) -> dict[str, str | None]:
    """The labels that the folders and file name of ``name`` give as ``KEY=VALUE``."""
    if "=" not in name:
        return {}
    found = _IN_PATH.findall(_EXTENSION.sub("", name))
    return {key: canonical_label(key, unquote(value)) for key, value in found}


_MS_IN = {"ms": 1.0, "msec": 1.0, "millis": 1.0, "milliseconds": 1.0, "ns": 1e-6}
_MS_IN |= dict.fromkeys(("s", "sec", "secs", "seconds"), 1e3)
_MS_IN |= dict.fromkeys(("us", "μs", "usec", "microseconds"), 1e-3)
_B_IN = dict.fromkeys(("b", "byte", "bytes"), 1.0)
_B_IN |= {"kb": 1e3, "kbyte": 1e3, "kbytes": 1e3, "mb": 1e6, "kib": 2.0**10, "mib": 2.0**20}
_UNITS_WITH_CAPITALS = {unit.casefold(): unit for unit in ("B", "kB", "KiB", "mJ", "mC", "mA")}
_HANDSHAKE = re.compile(r"(?:tls_)?(?:handshake|hs)(?:_time|_duration|_latency)?")
_STANDARD = {other: name for name, others in _WORDS["synonyms"].items() for other in others}
_PEAK = r"(?:peak|max)_(?:{0})(?:_used|_usage)?|(?:{0})(?:_peak|_max|_used|_usage)"
# A standard name, its spellings without the unit, and the units that may follow.
_QUANTITIES = (
    ("handshake_ms", _HANDSHAKE.pattern, _MS_IN),
    ("tcp_connect_ms", r"tcp_connect(?:_time)?", _MS_IN),
    ("bytes_send", r"(?:bytes_)?(?:sen[dt]|tx)", _B_IN),
    ("bytes_received", r"(?:bytes_)?(?:received|recv|rx)", _B_IN),
    ("peak_mem", "heap|" + _PEAK.format("heap|mem"), _B_IN),
    ("peak_stack", "stack|" + _PEAK.format("stack"), _B_IN),
    ("peak_memory_B", _PEAK.format("memory|ram"), _B_IN),
)
_WITH_ALIASES = {"cycles_connect", *(name for name, _, _ in _QUANTITIES)}


class Metric(NamedTuple):
    """A standard name, and the factor that brings a value into its unit."""

    name: str
    factor: float = 1.0


@lru_cache(maxsize=4096)
def standard_metric(heading: str) -> Metric:
    """``Handshake time (s)`` gives handshake_ms and 1000. An unknown name is only tidied."""
    # A Windows-1252 micro sign arrives as U+FFFD, and must not leave "s" behind.
    plain = heading.casefold().replace("\ufffds", "us").replace("%", " pct")
    *words, last = re.findall(r"[^\W_]+", plain) or [""]
    name = "_".join([*words, _UNITS_WITH_CAPITALS.get(last, last) if words else last])
    # For the known quantities, peakHeapKiB is peak_heap_KiB too.
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading).casefold()
    if spaced != heading.casefold() or last == "b":
        *words, last = re.findall(r"[km]i ?b\b|[^\W_]+", spaced)
        last = last.replace(" ", "")
    for standard, spellings, units in _QUANTITIES:
        if last in units and re.fullmatch(spellings, "_".join(words)):
            return Metric(standard, units[last])
        # A size of several words, such as peak_heap, is in bytes unless it says otherwise.
        if units is _B_IN and words and re.fullmatch(spellings, "_".join([*words, last])):
            return Metric(standard)
    if name in LABELS or name in _STANDARD:
        return Metric(_STANDARD.get(name, name))
    return Metric(heading if heading.isidentifier() and heading[0].islower() else name)


@lru_cache(maxsize=4096)
def metric_alias(name: str) -> Metric | None:
    """The standard metric that a log's ``name`` stands for, if it is another name of one."""
    metric = standard_metric(name)
    return metric if metric.name in _WITH_ALIASES and metric.name != name else None


def ms_in_unit(name: str) -> float | None:
    """The milliseconds in the unit that ``name`` ends in, if that is a unit of time."""
    return _MS_IN.get(name.rpartition("_")[2].casefold())


def factor_of_unit(metric: str, unit: str) -> float | None:
    """What brings a value in ``unit`` into the unit of the standard ``metric``, if anything."""
    units = next((units for name, _, units in _QUANTITIES if name == metric), {})
    return units.get(unit.casefold())


def is_unit(text: str) -> bool:
    """Whether ``text`` is a unit, as in a row of units below a table's headings."""
    return text.casefold() in (*_MS_IN, *_B_IN, "cycles", "%")


def lacks_unit(name: str) -> bool:
    """Whether ``name`` is a handshake's time without its unit."""
    return _HANDSHAKE.fullmatch(name) is not None
