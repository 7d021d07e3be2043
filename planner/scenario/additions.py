"""Algorithms and presets that a user adds in a scenario."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...data.algorithms import Algorithm, Catalogue, Implementation, bundled_catalogue
from ...data.algorithms.catalogue import fold
from ...data.algorithms.types import KINDS, OPERATIONS, STATUSES, PerOperation, hybrid_sizes
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.presets import ABOUT_A_PRESET, Preset, Presets, bundled_presets, overridden
from .keys import key, keys_of
from .tables import GIVEN, PRESET_KIND, table_keys
from .validation import Origin, as_table, checked_figures

_LARGEST_B = 2**24 - 1
_MOST_PARTS = 4


@dataclass(frozen=True)
class AlgorithmTable:
    """The keys of ``[algorithms.NAME]``."""

    based_on: str | None = key(None, "Algorithm to start from. Default: the same name.")
    parts: tuple[str, ...] = key((), "Makes a hybrid of these.")
    kind: str | None = key(None, "Kind.", choices=KINDS)
    level: int | None = key(None, "NIST level; 0 if classical.", maximum=5)
    status: str | None = key(None, "Status. Default: research.", choices=STATUSES)
    public_key_B: int | None = key(None, "Public key; 0 for RSA key transport.", maximum=_LARGEST_B)
    secret_key_B: int | None = key(None, "Secret key.", minimum=1, maximum=_LARGEST_B)
    ciphertext_B: int | None = key(None, "KEM ciphertext.", minimum=1, maximum=_LARGEST_B)
    signature_B: int | None = key(None, "Typical signature.", minimum=1, maximum=_LARGEST_B)
    keygen_cycles: float | None = key(None, "Cortex-M4 cycles of that operation.")
    encaps_cycles: float | None = key(None, "Cortex-M4 cycles of that operation.")
    decaps_cycles: float | None = key(None, "Cortex-M4 cycles of that operation.")
    sign_cycles: float | None = key(None, "Cortex-M4 cycles of that operation.")
    verify_cycles: float | None = key(None, "Cortex-M4 cycles of that operation.")
    stack_B: int | None = key(None, "Default stack of every operation.")
    keygen_stack_B: int | None = key(None, "Stack of that operation.")
    encaps_stack_B: int | None = key(None, "Stack of that operation.")
    decaps_stack_B: int | None = key(None, "Stack of that operation.")
    sign_stack_B: int | None = key(None, "Stack of that operation.")
    verify_stack_B: int | None = key(None, "Stack of that operation.")
    static_B: int | None = key(None, "Static RAM.")
    code_B: int | None = key(None, "Code, without hashing.")
    evidence: str = key("assumed", "Grade of these values.", choices=tuple(Grade))
    source: str = key(GIVEN, "Their source.")
    note: str | None = key(None, "Free text.")


ALGORITHM_KEYS = keys_of("algorithms.NAME", AlgorithmTable)
_COSTS = [name for name in ALGORITHM_KEYS if name.endswith(("cycles", "stack_B"))]
_COSTS += ["static_B", "code_B"]
_SIZES = ("public_key_B", "secret_key_B", "ciphertext_B", "signature_B")
_ONLY_OF = {"kem": ("ciphertext", "encaps", "decaps"), "signature": ("signature", "sign", "verify")}


def own_catalogue(written: Any, origin: Origin) -> Catalogue:
    """The bundled algorithms and those of ``[algorithms]``, each of which may use earlier ones."""
    catalogue = bundled_catalogue()
    for name, table in as_table(written, origin, "algorithms").items():
        path = ("algorithms", str(name))
        figures = checked_figures(ALGORITHM_KEYS, table, catalogue, origin, *path)
        given = AlgorithmTable(**{key: figure.value for key, figure in figures.items()})
        with origin.at(*path, named=True):
            added = _algorithm(str(name), given, catalogue)
        catalogue = catalogue.adding(added)
    return catalogue


def _algorithm(name: str, given: AlgorithmTable, catalogue: Catalogue) -> Algorithm:
    if not fold(name):
        raise InputError("the name holds no letter or digit", "Name the algorithm.")
    namesake = catalogue.find(name)
    base = catalogue.get(given.based_on) if given.based_on else namesake
    if given.parts:
        base = _hybrid(name, given.parts, catalogue)
    base = base or _from_nothing(name, given)
    named = [key for key in ALGORITHM_KEYS if getattr(given, key) is not None]
    if (given.kind or base.kind) != (namesake or base).kind or (namesake or base).kind != base.kind:
        raise InputError("its kind cannot change", "Give it a new name, without based_on.")
    for key_name in named:
        if base.parts and key_name in (*_COSTS, *_SIZES):
            raise InputError(f"a hybrid has no {key_name}", "Give it for one of the parts.")
        other = next(kind for kind in KINDS if kind != base.kind)
        if key_name.partition("_")[0] in _ONLY_OF[other]:
            raise InputError(f"a {base.kind} has no {key_name}", "Drop the key, or check kind.")
    has_costs = any(key_name in _COSTS for key_name in named)
    has_sizes = any(key_name in _SIZES for key_name in named)
    return replace(
        base,
        name=namesake.name if namesake else name,
        spellings=namesake.spellings if namesake else (),
        level=base.level if given.level is None else given.level,
        status=given.status or base.status,
        public_key_B=base.public_key_B if given.public_key_B is None else given.public_key_B,
        secret_key_B=given.secret_key_B or base.secret_key_B,
        output_B=given.ciphertext_B or given.signature_B or base.output_B,
        code_like="" if given.code_B is not None else base.code_like,
        implementations={**base.implementations, "fast": _implementation(base, given)}
        if has_costs
        else base.implementations,
        evidence=Grade(given.evidence) if has_sizes else base.evidence,
        source=given.source if has_sizes else base.source,
        note=base.note if given.note is None else given.note,
    )


def _from_nothing(name: str, given: AlgorithmTable) -> Algorithm:
    output_B = given.ciphertext_B or given.signature_B
    if given.public_key_B is None or output_B is None:
        remedy = "Give public_key_B and ciphertext_B or signature_B, or else based_on or parts."
        raise InputError("its sizes are missing", remedy)
    kind = given.kind or ("kem" if given.ciphertext_B else "signature")
    sizes_B = given.public_key_B, None, output_B
    return Algorithm(name, name, kind, None, "research", *sizes_B, uses_keccak=given.level != 0)


def _hybrid(name: str, names: tuple[str, ...], catalogue: Catalogue) -> Algorithm:
    signs = any(catalogue.get(one).kind == "signature" for one in names)
    kind = "signature" if signs else "kem"
    parts = tuple(part for one in names for part in catalogue.get(one, kind).components)
    if not 2 <= len(parts) <= _MOST_PARTS or any(part.kind != kind for part in parts):
        remedy = f"Name 2 to {_MOST_PARTS} KEMs, or as many signature schemes."
        raise InputError("these parts cannot form a hybrid", remedy)
    levels = [part.level for part in parts]
    strongest = max(level or 0 for level in levels)
    return Algorithm(
        name,
        "hybrid",
        kind,
        None if None in levels and not strongest else strongest,
        max((part.status for part in parts), key=STATUSES.index),
        *hybrid_sizes(parts),
        stateful=any(part.stateful for part in parts),
        parts=parts,
        evidence=Grade.MODELLED,
        source="The sum of its parts",
    )


def _first_given(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def _implementation(base: Algorithm, given: AlgorithmTable) -> Implementation:
    known = base.implementation("fast")

    def merged(suffix: str, fallback: float | None, before: PerOperation) -> PerOperation:
        own = (getattr(given, f"{name}_{suffix}") for name in OPERATIONS[base.kind])
        pairs = zip(own, before, strict=True)
        first, second, third = (_first_given(new, fallback, old) for new, old in pairs)
        return first, second, third

    cycles = merged("cycles", None, known.cycles)
    stack_B = merged("stack_B", given.stack_B, known.stack_B)
    return Implementation(
        cycles=cycles,
        stack_B=stack_B,
        code_B=_first_given(given.code_B, known.code_B),
        static_B=_first_given(given.static_B, known.static_B),
        evidence=Grade(given.evidence),
        source=given.source,
        shares_code_with=known.shares_code_with,
        own_code=known.own_code or given.code_B is not None,
        own_stack=known.own_stack or stack_B != known.stack_B,
        own_cycles=known.own_cycles or cycles != known.cycles,
    )


def own_presets(given: Mapping[str, Any], catalogue: Catalogue, origin: Origin) -> Presets:
    """The bundled presets and the scenario's. One with a bundled name starts from that preset."""
    presets = bundled_presets()
    for table, kind in PRESET_KIND.items():
        keys = {**table_keys(table), **keys_of(kind, _AboutPreset)}
        keys.pop("preset", None)
        for name, written in as_table(given.get(kind, {}), origin, kind).items():
            path = (kind, str(name))
            figures = checked_figures(keys, written, catalogue, origin, *path)
            about = {key: figures.pop(key).value for key in ABOUT_A_PRESET if key in figures}
            words = _AboutPreset(**about)
            namesake = presets.find(kind, str(name))
            with origin.at(*path, "based_on", named=True):
                base = presets.get(kind, words.based_on) if words.based_on else namesake
            preset = Preset(
                namesake.name if namesake else str(name),
                words.description,
                overridden(base.figures if base else {}, figures),
                words.aliases or (namesake.aliases if namesake else ()),
            )
            presets = presets.adding(kind, preset)
    return presets


@dataclass(frozen=True)
class _AboutPreset:
    description: str = key("", "What it is.")
    based_on: str | None = key(None, "The preset to start from.")
    aliases: tuple[str, ...] = key((), "Other names.")
