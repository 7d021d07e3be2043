"""Fits the energy to power traces."""

from collections.abc import Sequence
from statistics import fmean, median

from ...data.evidence import weakest
from ...data.store import StoreLike
from ...planner.handshakes import pinned
from ...planner.prediction import Predictor
from ..observed import Burst
from .draft import Draft, Finding, RefusedFitError, rounded, source_of
from .logged import Group, fitted_grade, grouped

_OF_A_HANDSHAKE = ("device.active_mA", "radio.transmit_mA", "radio.receive_mA", "radio.waiting_mA")
_SCALED = {
    "handshake": (*_OF_A_HANDSHAKE, "radio.transmit_floor_mA"),
    "report": (*_OF_A_HANDSHAKE, "radio.transmit_floor_mA", "radio.wake_mJ", "radio.tail_mA"),
}
_MOST_FACTOR = 5


def fit_energy(draft: Draft, bursts: Sequence[Burst], store: StoreLike) -> None:
    """Scales the currents, so that every combination follows the measured one.

    One energy cannot tell the currents apart, so they share a factor. Where the model cannot
    predict the measured handshake, the energy replaces the model.
    """
    scenario = draft.scenario
    supply_V, covers = scenario.energy.supply_V, scenario.energy.covers or "handshake"
    whole = [burst for burst in bursts if not burst.has_gap]
    if not whole:
        return
    if any(burst.at(supply_V) is None for burst in whole):
        supply_V = scenario.battery.voltage_V
        draft.note("no-voltage", voltage_V=supply_V)
    if scenario.energy.covers is None and scenario.radio.wake_mJ:
        draft.note("events-are-handshakes")
    source = source_of([burst.file for burst in whole])

    def mean_mJ(items: Sequence[Burst]) -> float:
        return fmean(burst.at(supply_V) or 0 for burst in items)

    if not mean_mJ(whole) > 0:
        raise RefusedFitError("no-energy", energy_mJ=mean_mJ(whole))
    notes = list(draft.notes)
    groups = grouped(draft, whole)
    draft.change({"energy": None})
    modelled = [(group, _modelled_mJ(draft, group, covers, store)) for group in groups]
    factors = [mean_mJ(group.items) / model_mJ for group, model_mJ in modelled if model_mJ]
    if factors:
        factor, radio = median(factors), scenario.radio.preset
        if not 1 / _MOST_FACTOR <= factor <= _MOST_FACTOR:
            raise RefusedFitError("energy", factor=factor, covers=covers, radio=radio)
        values = {key: draft.scenario.figure(key).value for key in _SCALED[covers]}
        scaled = {key: rounded(value * factor) for key, value in values.items() if value}
        draft.put({key: Finding(scaled[key], fitted_grade(groups), source) for key in scaled})
        draft.result("currents", factor=factor, covers=covers)
    elif len({burst.labels for burst in whole}) > 1:
        draft.note("several-energies")
    else:
        draft.notes = notes
        grade = weakest(burst.evidence for burst in whole)
        draft.put({f"energy.{covers}_mJ": Finding(rounded(mean_mJ(whole)), grade, source)})
        draft.note("fixed-energy", covers=covers)


def _modelled_mJ(draft: Draft, group: Group[Burst], covers: str, store: StoreLike) -> float | None:
    scenario = pinned(group.subject.within(draft.scenario), group.subject.combination)
    energy_mJ: float | None = getattr(Predictor(scenario, store).predict(), f"{covers}_mJ")
    return energy_mJ
