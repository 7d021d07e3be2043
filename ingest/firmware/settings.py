"""What a build's configuration says in a scenario's terms, by the rules of build-settings.toml."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...data.bundled import reference_toml
from . import Setting
from .symbols import Symbol, Symbols, add_headers, add_kconfig

_FRAGMENTS_B = (4096, 2048, 1024, 512)
_FULL_RECORD_B = 16_384
_OFFLOAD_PRIORITY, _TLS_PRIORITY = 40, 45
_CHIP_NAME = re.compile(r"[\w-]{1,24}")
_RULES = reference_toml("build-settings.toml")


def settings_of(
    kconfigs: Sequence[tuple[str, str]], headers: Sequence[tuple[str, str]]
) -> list[Setting]:
    """Each file is a name and a text. Later ones win."""
    symbols: Symbols = {}
    for file, text in kconfigs:
        add_kconfig(symbols, text, file, _RULES["choices"])
    if headers:
        add_headers(symbols, headers)
    symbols |= dict(_derived(symbols))
    # What a rule's terms are matched against.
    terms = {f"-{name}": one for name, one in symbols.items() if one.value is False}
    for name, one in symbols.items():
        if one.value is not False:
            terms[name] = terms[f"{name}={one.value}"] = one
    found = []
    for key, rules in _RULES["keys"].items():
        settings = list(filter(None, (_applied(key, rule, symbols, terms) for rule in rules)))
        for first in settings[:1]:
            terms[f"@{key}={first.value}"] = Symbol(True, first.file, first.line or 0)
        found += settings
    return found


def _applied(key: str, rule: dict[str, Any], symbols: Symbols, terms: Symbols) -> Setting | None:
    def matching(pattern: str) -> Symbol | None:
        matches = re.compile(pattern).fullmatch
        return next((terms[name] for name in terms if matches(name)), None)

    places = [matching(pattern) for pattern in rule.get("if", "").split()]
    if not all(places) or any(map(matching, rule.get("unless", "").split())):
        return None
    value = rule.get("value")
    if name := rule.get("from"):
        place = matching(name)
        places, value = [place], place and place.value
        is_name = key.endswith(".preset") and isinstance(value, str) and _CHIP_NAME.fullmatch(value)
        if not (is_name or (type(value) is int and value)):
            return None
        value = value / rule["divide_by"] if "divide_by" in rule else value
    elif isinstance(value, str) and (names := re.findall(r"\{(\w+)\}", value)):
        numbers = {name: symbols[name].value for name in names if name in symbols}
        if [type(numbers.get(name)) for name in names] != [int] * len(names):
            return None
        value = value.format(**numbers)
    assert places[0]
    return Setting(key, value, places[0].file, places[0].line, rule.get("guess", False))


def _derived(symbols: Symbols) -> Iterator[tuple[str, Symbol]]:
    """What Zephyr works out from several symbols."""

    def number(name: str, default: int = 0) -> int:
        value = symbols[name].value if name in symbols else None
        return value if type(value) is int else default

    if window_B := number("NET_BUF_RX_COUNT") * number("NET_BUF_DATA_SIZE") // 3:
        yield "DERIVED_WINDOW", symbols["NET_BUF_RX_COUNT"]._replace(value=window_B)
    # The socket layer with the lower number does TLS.
    names = ("NET_SOCKETS_TLS_PRIORITY", "NET_SOCKETS_OFFLOAD_PRIORITY")
    if number(names[0], _TLS_PRIORITY) < number(names[1], _OFFLOAD_PRIORITY):
        yield "DERIVED_NATIVE_TLS", next(symbols[name] for name in names if name in symbols)
    both_B = number("MBEDTLS_SSL_MAX_CONTENT_LEN", _FULL_RECORD_B)
    buffer_B = min(number(f"MBEDTLS_SSL_{side}_CONTENT_LEN", both_B) for side in ("IN", "OUT"))
    if (asks := symbols.get("NET_SOCKETS_TLS_SET_MAX_FRAGMENT_LENGTH")) and asks.value:
        if (dtls := symbols.get("NET_SOCKETS_ENABLE_DTLS")) and dtls.value:
            buffer_B = min(buffer_B, number("NET_SOCKETS_DTLS_MAX_FRAGMENT_LENGTH", buffer_B))
        for size_B in [one for one in _FRAGMENTS_B if one <= buffer_B < _FULL_RECORD_B][:1]:
            yield "DERIVED_MAX_FRAGMENT", asks._replace(value=size_B)
