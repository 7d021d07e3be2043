"""The labels that say what a run was: their spellings, and their place in a file's name."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote, unquote

from ..data.algorithms import canonical_name
from ..data.combination import find_protocol
from .records import RunLabels

LABELS = RunLabels._fields

_NETWORKS = {
    "broadband": "broadband",
    "ltem": "lte-m",
    "nbiot": "nb-iot",
    "1mbit13msdelay": "broadband",
    "1mbit60msdelay": "lte-m",
    "46kbit1500msdelay": "nb-iot",
}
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
        return _NETWORKS.get(letters, spelling)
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
