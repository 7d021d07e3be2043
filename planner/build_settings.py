"""The lines that give a build a step's handshake, in the dialect of ``build.system``.

This module says what the step needs, as a set of features. ``library-settings.toml`` says which
lines each library wants for them.
"""

import tomllib
from functools import cache
from typing import Any

from ..data.algorithms.cores import ARMV6M, find_core
from ..data.algorithms.policies import POLICIES
from ..data.algorithms.types import NO_KEX
from ..data.bundled import reference_path
from .scenario import Scenario
from .scenario.tables.handshake import AS_ROOT, with_defaults

_LIBRARY_OF_CODE = {"wolfssl": "wolfssl", "frauschi2026": "wolfssl", "mbedtls": "mbedtls"}
_BUFFERS = ("record_in_B", "record_out_B", "heap_B")
_LINE_KINDS = ("defines", "undefines", "flags", "zephyr", "esp-idf", "calls", "note")


def settings(step: Scenario, today: Scenario) -> list[str]:
    """The lines for one pinned handshake. Empty if its library or its group is not known.

    A buffer is listed if it differs from that of ``today``. Calls for the application are comments.
    """
    library, handshake = _library_of(step), step.handshake
    kex = step.combination().kex
    groups = [library.get("groups", {}).get(name) for name in (kex, handshake.fallback_kex) if name]
    if "groups" in library and kex != NO_KEX.name and not all(groups):
        return []
    sizes_B = {key: getattr(step.build, key) or 0 for key in _BUFFERS}
    features = _features(step, today) | {
        key for key, size_B in sizes_B.items() if size_B and size_B != getattr(today.build, key)
    }
    values = sizes_B | {
        "record_B": max(sizes_B["record_in_B"], sizes_B["record_out_B"]),
        "fragment_bits": (step.build.max_fragment_B or 1).bit_length() - 1,
        "groups": ", ".join(map(str, groups)),
        "role": step.device.role,
        "group_count": len(groups),
        "group": groups[0],
        "fallback_group": groups[-1],
    }
    lines: dict[str, dict[str, None]] = {kind: {} for kind in _LINE_KINDS}
    for rule in library.get("rules", ()):
        if all(_holds(word, features) for word in rule["when"].split()):
            own = rule | {"flags": [] if "zephyr" in rule else rule.get("defines", [])}
            own["note"] = [rule["note"]] if "note" in rule else []
            for kind, found in lines.items():
                found |= dict.fromkeys(line.format(**values) for line in own.get(kind, ()))
    return _written(step.build.system, library, {kind: [*found] for kind, found in lines.items()})


def settings_file(step: Scenario) -> str:
    """The file that takes the lines of :func:`settings`. Empty if the library is not known."""
    return str(_library_of(step).get("files", {}).get(step.build.system, ""))


@cache
def _libraries() -> dict[str, dict[str, Any]]:
    return tomllib.loads(reference_path("library-settings.toml").read_text(encoding="utf-8"))


def _library_of(step: Scenario) -> dict[str, Any]:
    name = None if step.library.in_modem else _LIBRARY_OF_CODE.get(step.library.code)
    return _libraries()[name] if name else {}


def _holds(word: str, features: set[str]) -> bool:
    return word[1:] not in features if word[0] == "!" else not features.isdisjoint(word.split("|"))


def _features(step: Scenario, today: Scenario) -> set[str]:
    """Its protocols, credentials, algorithms and their families, and a word for each option."""
    handshake, catalogue, target = step.handshake, step.catalogue, step.combination()
    carried = [(handshake, target)]
    if handshake.keeps_today:
        carried.append((step.today, with_defaults(step.today, catalogue)))
    features = {step.device.role, step.build.system, target.implementation}
    names = [handshake.fallback_kex]
    for table, combination in carried:
        features |= {combination.protocol, combination.credential}
        names += [*combination.algorithms, *table.intermediates, *table.client_intermediates]
        if own := combination.auth if step.device.role == "server" else combination.client_auth:
            features.add(f"signs:{catalogue[own].family}")
    for algorithm in (catalogue[name] for name in names if name and name != AS_ROOT):
        for part in (algorithm, *algorithm.components):
            features |= {part.name, part.family}
    core = find_core(step.device.core)
    options = {
        "key-exchange": target.kex != NO_KEX.name,
        "fallback-share": handshake.fallback_kex and handshake.fallback_share,
        "connection-id": step.dtls.connection_id_B,
        "short-tag": any(table.tag_B == 8 for table, _ in carried),
        "sha-384": any(
            max(one.library.hash_B, POLICIES[one.budget.policy].hash_B) > 32
            for one in (step, today)
        ),
        "resumes": step.usage.full_handshake_every > 1,
        "max-fragment": step.build.max_fragment_B,
        "new-library": step.switches_library,
        "lattice-assembly": step.build.lattice == "assembly",
        "thumb2": core and core.has_assembly and core.instruction_set != ARMV6M,
    }
    return features | {name for name, is_on in options.items() if is_on}


def _written(system: str, library: dict[str, Any], lines: dict[str, list[str]]) -> list[str]:
    header = [f"#undef {name}" for name in lines["undefines"]]
    header += [f"#define {name}" for name in lines["defines"]]
    comments = lines["note"]
    if lines["calls"]:
        comments += ["In your code, after wolfSSL_new():", *lines["calls"]]
    if system == "header":
        return header + [f"// {comment}" for comment in comments]
    written = lines[system]
    if system == "zephyr" and lines["flags"]:
        flags = " ".join(f"-D{name.replace(' ', '=')}" for name in lines["flags"])
        written.append(f'CONFIG_COMPILER_OPT="{flags}"')
    elif system == "esp-idf" and header and "esp_idf_header" in library:
        written += [f"# No option sets these. Add them at the end of {library['esp_idf_header']}:"]
        written += header
    return written + [f"# {comment}" for comment in comments]
