"""Handshake: where do the time and bytes go?"""

from typing import Any

from ...data.errors import InputError
from ...data.evidence import Grade, weakest
from ...planner.scenario import Scenario
from ...planner.sweeps import MOMENTS, Race, WinnerMap, map_of
from ...presentation.key_labels import with_labels
from ...presentation.views.ladder import Ladder, answer_of, bytes_plot, ladder_of, ladder_plot
from ...presentation.views.sweeps import UNTIL, map_caption, map_rows, map_summary, winner_plot
from ...presentation.wording import range_words, rounded
from .. import controls, widgets
from ..address import Address
from ..page import Content, Memo, Page, Panel
from ..scenario.form import Form
from ..scenario.page import scenario_page, warnings
from ..scenario.parameters import scenario_key, scenario_of
from ..scenario.picks import ONLY, A, B

Rows = list[dict[str, Any]]

_MOMENTS = {field: UNTIL[field] for field in MOMENTS}
_FIGURES = {
    "connect_ms": "TCP connect (s)",
    "ready_ms": "The client may send (s)",
    "authenticated_ms": "The server is authenticated (s)",
    "finished_ms": "Both ends are done (s)",
    "response_ms": "The first reply is in (s)",
    "total_p95_ms": "From the start until it may send, p95 with loss (s)",
    "crypto_ms": "Crypto on the device (s)",
    "stalled_ms": "Waiting for a window (s)",
    "up_B": "From the client (kB)",
    "down_B": "To the client (kB)",
    "retransmitted_B": "Retransmitted without loss (kB)",
    "ram_B": "RAM (KiB)",
    "flash_B": "Flash (KiB)",
}
_ladders: Memo[list[Ladder]] = Memo(most_results=32)


def _scenarios(address: Address) -> dict[str, Scenario]:
    scenario_of(address)  # Its own errors belong to neither handshake.
    found = {}
    for letter, pick in (("A", A), ("B", B)):
        try:
            found[letter] = pick.scenario(address)
        except InputError as error:
            raise InputError(f"{pick.heading}: {error.problem}", error.remedy) from None
    return found


def _both(address: Address) -> list[Ladder]:
    scenarios = _scenarios(address)
    return _ladders.get(
        (scenario_key(address), *(one.to_toml() for one in scenarios.values())),
        lambda: [ladder_of(letter, one, address.store) for letter, one in scenarios.items()],
    )


def _answer(address: Address) -> Content:
    ladders = _both(address)
    grades = filter(None, (one.row["evidence"].get("ready_ms") for one in ladders))
    return [
        widgets.answer(list(map(with_labels, answer_of(ladders))), grades),
        warnings(warning for one in ladders for warning in one.row["warnings"]),
    ]


def _weakest_grade(ladders: list[Ladder], field: str) -> Grade | None:
    basis = "ready_ms" if field == "stalled_ms" else field
    grades = [Grade(grade) for one in ladders if (grade := one.row["evidence"].get(basis))]
    return weakest(grades) if grades else None


def _per_unit(field: str) -> int:
    return 1024 if field in ("ram_B", "flash_B") else 1000


def _figures(address: Address) -> Rows:
    ladders = _both(address)
    summaries = {one.name: one.summary() for one in ladders}
    rows = []
    for field, label in _FIGURES.items():
        unit = _per_unit(field)
        values = {name: summary.get(field) for name, summary in summaries.items()}
        rows.append(
            {"figure": label}
            | {name: None if value is None else value / unit for name, value in values.items()}
            | {"evidence": _weakest_grade(ladders, field)}
        )
    return rows


def _values_table(ladders: list[Ladder]) -> Content:
    """The values that apply, each with its range."""

    def cell(ladder: Ladder, field: str) -> str | None:
        summary, unit = ladder.summary(), _per_unit(field)
        if summary.get(field) is None:
            return None
        ends = range_words(summary, field, unit, "–")
        return rounded(summary, field, unit) + (f" ({ends})" if ends else "")

    rows = [
        {"value": label, "evidence": _weakest_grade(ladders, field)}
        | {one.name: cell(one, field) for one in ladders}
        for field, label in _FIGURES.items()
        if any(one.summary().get(field) for one in ladders)
    ]
    names = {one.name: one.name for one in ladders}
    return widgets.table(rows, {"value": "Value (likely range)", **names, "evidence": "Evidence"})


def _workings(address: Address, part: str) -> Rows:
    return [
        {"handshake": one.name, "evidence": one.row["evidence"].get("up_B")}
        | (row if isinstance(row, dict) else row._asdict())
        for one in _both(address)
        for row in getattr(one.workings, part)
    ]


def _csv(address: Address, name: str) -> Content:
    return widgets.download("handshake", f"{name}.csv", address)


def _details(address: Address) -> Content:
    ladders = _both(address)
    return [
        widgets.card(
            "Message ladders",
            widgets.hint("Without loss. Point at a flight for its messages; drag to zoom."),
            widgets.plot(ladder_plot(ladders), "Message ladders"),
            actions=_csv(address, "timeline"),
        ),
        widgets.card(
            "Bytes by part",
            widgets.plot(bytes_plot(ladders), "Bytes by part"),
            actions=_csv(address, "messages"),
        ),
        widgets.card("Values", _values_table(ladders), actions=_csv(address, "figures")),
    ]


def _workings_cards(address: Address) -> Content:
    sent = {"handshake": "Handshake", "flight": "Flight", "sender": "From", "message": "Message"}
    run = {"handshake": "Handshake", "algorithm": "Algorithm", "operation": "Operation"}
    return widgets.columns(
        widgets.card(
            "Messages",
            widgets.table(_workings(address, "messages"), sent | {"size_B": "Size (B)"}),
            actions=_csv(address, "messages"),
        ),
        widgets.card(
            "Crypto on the device",
            widgets.table(
                [row for row in _workings(address, "operations") if row["on_device"]],
                run | {"time_ms": "Time (ms)", "evidence": "Evidence"},
            ),
            actions=_csv(address, "operations"),
        ),
    )


def _winner_map(address: Address) -> WinnerMap:
    first, second = _scenarios(address).values()
    names = [ladder.name for ladder in _both(address)]
    race = Race(first, first.combination(), second.combination(), second, names)
    return map_of(race, address.choice("until", _MOMENTS))


def _winners(address: Address) -> Rows:
    grade = _weakest_grade(_both(address), "ready_ms")
    return [row | {"evidence": grade} for row in map_rows(_winner_map(address))]


def _map(address: Address) -> Content:
    found = _winner_map(address)
    return [
        widgets.hint(f"{map_summary(found)} {map_caption(found)}"),
        widgets.plot(winner_plot(found), "Who wins over round trip and rate"),
    ]


_ANSWER = Panel("race", _answer, ("until",), shows_errors=True)
_DETAILS = Panel("ladders", _details, ("until",))
_WORKINGS = Panel("workings", _workings_cards, ("until",))
_MAP = Panel("winners", _map)


_FORM = Form("handshake", (), (A, B), (("Save A", "scenario.toml"), ("Save B", "scenario-b.toml")))


def _layout(address: Address) -> Content:
    winners = widgets.card(
        "Who wins over round trip and rate",
        controls.bar(controls.select(address, "until", "Time until", _MOMENTS, "ready_ms")),
        widgets.slot(_MAP, address),
        actions=_csv(address, "winners"),
    )
    return [
        *_FORM.beside(
            address, widgets.slot(_ANSWER, address), widgets.slot(_DETAILS, address), winners
        ),
        widgets.slot(_WORKINGS, address),
    ]


PAGE = scenario_page(
    Page(
        "handshake",
        "Handshake",
        "Where do the time and bytes go?",
        _layout,
        (_ANSWER, _DETAILS, _MAP, _WORKINGS),
        tables={
            "figures.csv": _figures,
            "timeline.csv": lambda address: _workings(address, "timeline"),
            "messages.csv": lambda address: _workings(address, "messages"),
            "operations.csv": lambda address: _workings(address, "operations"),
            "winners.csv": _winners,
        },
        files={
            "scenario.toml": lambda address: A.scenario(address).to_toml(),
            "scenario-b.toml": lambda address: B.scenario(address).to_toml(),
        },
        complete=lambda address: A.taken_from(ONLY, address),
    ),
    _FORM,
)
