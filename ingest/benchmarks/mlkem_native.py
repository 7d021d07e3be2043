"""The benchmarks of mlkem-native and mldsa-native, alone or run by their ``scripts/tests``.

The program prints no scheme's name: that comes from the script's lines or from the path.
"""

import re

from ...data.algorithms import canonical_name, find_algorithm
from ..records import Reading
from . import names
from .prefixes import benchmark_lines, recogniser
from .results import Results, number

_CYCLES = r" cycles(?: \((?:avg|median)\))? ?="
_SIGNATURE = re.compile(
    rf"\b(?:keypair|encaps|decaps|sign|verify){_CYCLES} ?\d|\w percentiles: *\d"
    rf"|(?:Benchmark Components.*|keccak-f1600-x1 *){_CYCLES}"
)
_RESULT = re.compile(rf"(?<![\w-])([A-Za-z][\w-]*(?: \([a-z]+\))?) *{_CYCLES} ?(.*)")
_PARAMETER_SET = re.compile(
    r"(?:ML-?(?:KEM|DSA)[-_ ]?|run_bench_(?:components_)?)(512|768|1024|44|65|87)(?!\d)", re.I
)
_NAMES_NO_RUN = re.compile(r"\.[acoS]\b|\b(?:AR|AS|CC|LD|Compile)\b|\|.*\|.*\|")
recognises = recogniser(_SIGNATURE, "cycles =", "cycles=", "cycles (", "percentiles:")


def read(text: str, name: str) -> Reading:
    """The cycles of each operation: the median for ML-KEM, the mean for ML-DSA."""
    results = Results("mlkem-native", "mlkem-native's benchmark", name)
    in_path, found = names.scheme_in_path(name), results.found
    has_signatures = "sign cycles" in text
    announced, variant, seen = None, "", set[str]()
    for line, printed in enumerate(benchmark_lines(text, name), 1):
        if (size := _PARAMETER_SET.search(printed)) and not _NAMES_NO_RUN.search(printed):
            announced = f"ML-{'DSA' if len(size[1]) == 2 else 'KEM'}-{size[1]}"
            variant, seen = "-no_opt" if "no_opt" in printed else "", set()
        if not (result := _RESULT.search(printed)):
            continue
        operation = names.operation_name(result[1])
        if operation in seen:
            # `make run_bench` runs the three parameter sets in a row, with no name between them.
            announced, seen = None, set()
        seen.add(operation)
        signs = operation in names.SIGNATURE_OPERATIONS or has_signatures
        algorithm = announced or (in_path.algorithm if in_path else None)
        algorithm = algorithm or names.fallback_algorithm(name, signs, "mlkem-native", found)
        known = find_algorithm(algorithm)
        library = "mldsa-native" if known and known.kind == "signature" else "mlkem-native"
        if re.fullmatch(r"[0-9]{1,20}", result[2]):
            cycles = {"cycles": number(result[2])}
            results.add(line, canonical_name(algorithm), library + variant, operation, cycles)
        else:
            results.unreadable(line, printed)
    return results.reading("Build the benchmark with a cycle counter, such as CYCLES=PMU.")
