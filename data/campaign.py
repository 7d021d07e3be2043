"""A campaign's name, and the constants of its firmware."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from .errors import InputError

FILE_NAME = "campaign.toml"
# `tables --campaign published` means the paper's own tables.
RESERVED_NAME = "published"


@dataclass(frozen=True)
class Constants:
    """Values of one firmware that its logs do not print."""

    base_text_B: dict[str, int] = field(default_factory=dict)
    library_B: int | None = None
    stack_B: dict[str, int] = field(default_factory=dict)
    stored_key_B: dict[str, int] = field(default_factory=dict)


# From the table scripts of Gonzalez and Wiggers (rugo/wolfssl-kemtls-experiments at 4cb1ed7).
HARNESS_CLOCK_MHZ = 72.0
HARNESS_CONSTANTS = Constants(
    base_text_B={"kemtls": 180_864, "tls13": 185_568},
    library_B=111_216,
    stack_B={
        "Kyber512": 5_384,
        "LightSaber": 6_292,
        "NTRU-HPS-2048-509": 21_344,
        "Dilithium2": 36_188,
        "Falcon-512": 40_324,
        "Rainbow-I-Classic": 812,
    },
    stored_key_B={"Rainbow-I-Classic": 161_600},
)


def check_campaign_name(name: str) -> str:
    """``name`` without the spaces around it, if a campaign can bear it."""
    # macOS spells a folder's accents apart from their letters, and a keyboard does not.
    name = normalize("NFC", name.strip().encode(errors="backslashreplace").decode())
    if not name or name == RESERVED_NAME or "\0" in name:
        raise InputError(
            f"a campaign cannot be called {name!r}", "Give another name, as with --campaign NAME."
        )
    return name


def constants_of(values: Mapping[str, Any], defaults: Constants) -> Constants:
    """The constants in a campaign's ``values``, over ``defaults``."""
    given = values.get("constants", {})
    return Constants(
        defaults.base_text_B | given.get("base_text_B", {}),
        given.get("library_B", defaults.library_B),
        defaults.stack_B | given.get("stack_B", {}),
        defaults.stored_key_B | given.get("stored_key_B", {}),
    )
