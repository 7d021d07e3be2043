"""The tables that ``openssl speed`` prints at its end."""

import re

from ...data.algorithms import canonical_name
from ..records import Reading
from .names import SIGNATURE_OPERATIONS, curve_algorithm, operation_name
from .prefixes import benchmark_lines, recogniser, without_prefixes
from .results import NUMBER, Results, most_exact, number, steps

_HEADER = re.compile(
    r"(?<![\w/])(?:(?:(?:sign|keygen|op)(?:\s+[a-z]+){0,3}|keygen/s)(?:\s+[a-z.]+/s){1,4}"
    r"|type(?:\s+\d{1,9} bytes){1,12})$"
)
_LIKE_A_ROW = re.compile(r"\d\.\d{4,6}s\b|\d\.\d\dk\b")
# Open Quantum Safe's fork of 1.1.1 gives a KEM only rates, and a signature's name a colon.
_LIKE_RATES = re.compile(r"\S+\s+\d+\.\d\b")
_COLON_AFTER_NAME = re.compile(r":(?= +\d+\.\d{4}s )")
_SIZED = re.compile(r"(\d+) bits? (?:(\w+) \((.+)\)|(ffdh))|(rsa|dsa) ?(\d+)(?: bits)?")
_OPERATIONS = {"op": "agree", "encr.": "encrypt", "decr.": "decrypt"}
recognises = recogniser(_HEADER, "sign/s", "keygens/s", "keygen/s", "op/s", "type ")


def read(text: str, name: str) -> Reading:
    """The time of each operation, and the throughput at each block size."""
    results = Results("openssl-speed", "openssl speed", name)
    header: list[str] = []
    lines = [_COLON_AFTER_NAME.sub("", line) for line in benchmark_lines(text, name)]
    for line, printed in enumerate(without_prefixes(lines, _HEADER), 1):
        words = printed.split()
        only_rates = header[:1] == ["keygen/s"]
        is_row = _LIKE_A_ROW.search(printed) or (only_rates and _LIKE_RATES.match(printed))
        if _HEADER.match(printed):
            header = words
        elif header[:1] == ["type"] and _add_throughputs(results, line, words, header[1::2]):
            continue
        elif is_row and not _add_times(results, line, words, header):
            results.unreadable(line, " ".join(words))
    return results.reading()


def _add_throughputs(results: Results, line: int, words: list[str], sizes_B: list[str]) -> bool:
    title, rates = words[: -len(sizes_B)], words[-len(sizes_B) :]
    is_rate = [bool(re.fullmatch(r"\d{1,20}\.\d\dk?", word)) for word in title[-1:] + rates]
    if not title or is_rate[0] or not all(is_rate[1:]):
        return False
    for size_B, rate in zip(sizes_B, rates, strict=True):
        B_per_s = number(rate.removesuffix("k")) * (1000 if rate.endswith("k") else 1)
        metrics = {"throughput_B_per_s": B_per_s}
        results.add(line, " ".join(title), "openssl", f"{size_B} B blocks", metrics)
    return True


def _add_times(results: Results, line: int, words: list[str], header: list[str]) -> bool:
    """A row has each operation's time, then each one's rate."""
    columns = [column.removesuffix("/s") for column in header if column.endswith("/s")]
    count = len(columns)
    if header[:1] == ["keygen/s"]:
        title, times, rates = words[:-count], ["0s"] * count, words[-count:]
    else:
        title, times, rates = words[: -2 * count], words[-2 * count : -count], words[-count:]
    has_times = all(re.fullmatch(rf"(?:{NUMBER}|inf)s", time) for time in times)
    has_rates = all(re.fullmatch(rf"{NUMBER}|inf", rate) for rate in rates)
    if not (title and has_times and has_rates) or _LIKE_A_ROW.search(title[-1]):
        return False
    for column, time, rate in zip(columns, times, rates, strict=True):
        operation = operation_name(_OPERATIONS.get(column, column))
        algorithm = _algorithm(" ".join(title), operation in SIGNATURE_OPERATIONS)
        results.add(line, algorithm, "openssl", operation, {"time_ms": _time_ms(time[:-1], rate)})
    return True


def _time_ms(time_s: str, per_s: str) -> float | None:
    if "inf" in (time_s, per_s):
        return None
    ways = [(steps(time_s), 1000 * number(time_s))]
    if number(per_s):
        ways.append((steps(per_s), 1000 / number(per_s)))
    return most_exact(*ways)


def _algorithm(title: str, signs: bool) -> str:
    if title.startswith("ECP-"):
        return curve_algorithm(title.removeprefix("EC"), signs)
    if not (sized := _SIZED.fullmatch(title)):
        return canonical_name(title)
    bits, family, curve, ffdh, modular, modulus_bits = sized.groups()
    if not curve:
        return canonical_name(f"FFDHE-{bits}" if ffdh else f"{modular.upper()}-{modulus_bits}")
    if family == "SM2" or curve.startswith(("Ed", "X")):
        return canonical_name(curve)
    return curve_algorithm(curve, signs)
