"""Ties a log, a build or a trace to the board, the link and the handshake that it measured."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, Generic, NamedTuple

from ...data.errors import InputError
from ...data.evidence import Grade, weakest
from ...data.store import Campaign
from ...ingest.records import RunLabels
from ...planner.evaluator import Evaluator
from ...planner.handshakes import today_of
from ...planner.scenario import Scenario
from ...planner.scenario.tables import table_keys
from ..observed.matching import Item, Subject, label_of, subject_of
from ..validation.dataset import Constant, Dataset, Observation, Values
from ..validation.scores import Score, score
from .draft import Draft

_MOST_FOLDS = 8
_HARNESS = "gonzalez2022"
_HARNESS_DEVICE = "efm32gg11"


def _known_keys(table: str, written: Any) -> dict[str, Any]:
    """A campaign's tables may also hold descriptions, which are not scenario keys."""
    written = written if isinstance(written, Mapping) else {}
    return {f"{table}.{key}": written[key] for key in table_keys(table) if key in written}


def board_keys(campaign: Campaign, scenario: Scenario, refits_cpu: bool) -> dict[str, Any]:
    """The device, library and TCP stack to start from, where the scenario names none."""
    board = scenario.presets.find("devices", campaign.board or "")
    defaults: dict[str, Any] = _known_keys("tcp", campaign.settings.get("tcp"))
    if campaign.constants.base_text_B:  # Only the paper's harness needs these.
        defaults |= {"device.preset": _HARNESS_DEVICE, "handshake.library": _HARNESS}
    if board:
        defaults["device.preset"] = board.name
    if campaign.clock_MHz:
        defaults["device.clock_MHz"] = campaign.clock_MHz
    typed = {f"{table}.{key}" for table, keys in scenario.given.items() for key in keys}
    keys = {key: value for key, value in defaults.items() if key not in typed}
    if refits_cpu and scenario.vary(keys).device.timings and "device.timings" not in typed:
        # A preset's published timings belong to another build, and would leave nothing to fit.
        keys["device.timings"] = ""
    return keys


def on_link(campaign: Campaign, setup: Scenario, network: str | None, alone: bool) -> Scenario:
    """``setup`` on the link that the campaign calls ``network``, which may be its only one."""
    if "network" in setup.given and (alone or network is None):
        return setup
    if network is None:
        raise InputError(
            "the logs name no network",
            "Add a packet capture, or describe the link under [network] in --scenario.",
        )
    links = campaign.settings.get("links")
    keys = _known_keys("network", links.get(network) if isinstance(links, Mapping) else None)
    as_run = bool(campaign.constants.base_text_B) and network not in setup.given.get("networks", ())
    preset = as_run and setup.presets.find("networks", f"{_HARNESS}-{network}")
    preset = preset or setup.presets.find("networks", network)
    if not (preset or keys):
        raise InputError(
            f"the logs' network {network[:80]!r} is not described",
            "Give its rtt_ms, down_kbps and up_kbps under [links.NAME] in campaign.toml, or under "
            "[networks.NAME] in the --scenario file.",
        )
    cleared = {f"network.{key}": None for key in setup.given.get("network", ())}
    return setup.vary(cleared | {"network.preset": preset.name if preset else None} | keys)


class Case(NamedTuple):
    """A value to predict. ``field`` is one of the evaluator's, ``total_B`` or ``cpu_ms``."""

    scenario: Scenario
    subject: Subject
    field: str

    def observed(self, value: float, number: int) -> Observation:
        """The case with its measurement. Those of one ``number`` are held out together."""
        return Observation("", value, self, str(number % _MOST_FOLDS))


class Group(NamedTuple, Generic[Item]):
    """The measurements of one subject on one network."""

    subject: Subject
    network: str | None
    items: list[Item]


def grouped(draft: Draft, items: Iterable[Item], by_network: bool = False) -> list[Group[Item]]:
    """By subject. What cannot be tied to one is left out, with a note."""

    @cache
    def subject(labels: RunLabels) -> Subject | str | None:
        try:
            return subject_of(draft.scenario, labels)
        except InputError as error:
            return f"{error.problem}. {error.remedy}"

    groups: dict[tuple[Subject, str | None], list[Item]] = {}
    for item in items:
        found = subject(item.labels)
        if isinstance(found, Subject):
            groups.setdefault((found, item.labels.network if by_network else None), []).append(item)
        else:
            draft.note("left-out" if found else "unnamed", label=label_of(item), reason=found)
    return [Group(*key, members) for key, members in groups.items()]


def fitted_grade(groups: Iterable[Group[Item]]) -> Grade:
    """A constant that is fitted to an emulator describes no real board."""
    grade = weakest(item.evidence for group in groups for item in group.items)
    return grade if grade is Grade.EMULATED else Grade.MODELLED


def predictions(draft: Draft, cases: Sequence[Case], values: Values) -> list[Any]:
    """Each case with these constants. None where the model has no value."""
    changes = {key.path: value for key, value in values.items()}

    @cache
    def evaluator_of(scenario: Scenario, is_today: bool) -> Evaluator:
        varied = (today_of(scenario) if is_today else scenario).vary(changes)
        return Evaluator(varied, own=draft.own_benchmarks)

    def predicted(scenario: Scenario, subject: Subject, field: str) -> float | None:
        evaluator, combination = evaluator_of(scenario, subject.is_today), subject.combination
        if field not in ("total_B", "cpu_ms"):
            return evaluator.value(combination, field)
        timed, device = evaluator.costs.timed(combination), evaluator.scenario.device
        if field == "total_B":
            return timed.up_B + timed.down_B
        outcome = evaluator.outcome(combination)
        assert outcome is not None and timed.crypto_ms is not None
        packets = outcome.handshake_traffic.up_packets + outcome.handshake_traffic.down_packets
        link_ms = (timed.up_B + timed.down_B) * device.byte_us / 1000 + packets * device.packet_ms
        return max(timed.crypto_ms + device.handshake_overhead_ms + link_ms, 1e-3)

    return [predicted(*case) for case in cases]


def scored(
    draft: Draft, constants: tuple[Constant, ...], *tables: Sequence[Observation]
) -> tuple[Score, dict[str, Any]]:
    """Fits ``constants`` to all tables. Gives the first one's score, with its count and errors."""
    model = partial(predictions, draft)
    result = score([Dataset("", "", "", rows, model, constants) for rows in tables if rows])[0]
    summary = result.summary()
    errors = {key: summary[key] for key in summary if key in ("n", "held_out") or "error" in key}
    return result, errors
