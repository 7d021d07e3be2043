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
from ..memo import Memo
from ..page import Content, Page, Panel
from ..scenario.form import Form
from ..scenario.page import scenario_page, warnings
from ..scenario.picks import ONLY, A, B
from ..scenario_address import scenario_key, scenario_of
from ..view import View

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


def _scenarios(view: View) -> dict[str, Scenario]:
    scenario_of(view)  # Its own errors belong to neither handshake.
    found = {}
    for letter, pick in (("A", A), ("B", B)):
        try:
            found[letter] = pick.scenario(view)
        except InputError as error:
            raise InputError(f"{pick.heading}: {error.problem}", error.remedy) from None
    return found


def _both(view: View) -> list[Ladder]:
    scenarios = _scenarios(view)
    return _ladders.get(
        (scenario_key(view), *(one.to_toml() for one in scenarios.values())),
        lambda: [ladder_of(letter, one, view.store) for letter, one in scenarios.items()],
    )


def _answer(view: View) -> Content:
    ladders = _both(view)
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


def _figures(view: View) -> Rows:
    ladders = _both(view)
    summaries = {one.name: one.summary() for one in ladders}
    rows = []
    for field, label in _FIGURES.items():
        unit = _per_unit(field)
        values = {name: summary.get(field) for name, summary in summaries.items()}
        rows.append(
            {"figure": label}
            | {name: None if value is None else value / unit for name, value in values.items()}
            | {"error_pct": ladders[0].row["error_pct"].get(field)}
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


def _workings(view: View, part: str) -> Rows:
    return [
        {"handshake": one.name, "evidence": one.row["evidence"].get("up_B")}
        | (row if isinstance(row, dict) else row._asdict())
        for one in _both(view)
        for row in getattr(one.workings, part)
    ]


def _csv(view: View, name: str) -> Content:
    return widgets.download("handshake", f"{name}.csv", view)


def _details(view: View) -> Content:
    ladders = _both(view)
    return [
        widgets.card(
            "Message ladders",
            widgets.hint("Without loss. Point at a flight for its messages; drag to zoom."),
            widgets.plot(ladder_plot(ladders), "Message ladders"),
            actions=_csv(view, "timeline"),
        ),
        widgets.card(
            "Bytes by part",
            widgets.plot(bytes_plot(ladders), "Bytes by part"),
            actions=_csv(view, "messages"),
        ),
        widgets.card("Values", _values_table(ladders), actions=_csv(view, "figures")),
    ]


def _workings_cards(view: View) -> Content:
    sent = {"handshake": "Handshake", "flight": "Flight", "sender": "From", "message": "Message"}
    run = {"handshake": "Handshake", "algorithm": "Algorithm", "operation": "Operation"}
    return widgets.columns(
        widgets.card(
            "Messages",
            widgets.table(_workings(view, "messages"), sent | {"size_B": "Size (B)"}),
            actions=_csv(view, "messages"),
        ),
        widgets.card(
            "Crypto on the device",
            widgets.table(
                [row for row in _workings(view, "operations") if row["on_device"]],
                run | {"time_ms": "Time (ms)", "evidence": "Evidence"},
            ),
            actions=_csv(view, "operations"),
        ),
    )


def _winner_map(view: View) -> WinnerMap:
    first, second = _scenarios(view).values()
    names = [ladder.name for ladder in _both(view)]
    race = Race(first, first.combination(), second.combination(), second, names)
    return map_of(race, view.choice("until", _MOMENTS))


def _winners(view: View) -> Rows:
    grade = _weakest_grade(_both(view), "ready_ms")
    return [row | {"evidence": grade} for row in map_rows(_winner_map(view))]


def _map(view: View) -> Content:
    found = _winner_map(view)
    return [
        widgets.hint(f"{map_summary(found)} {map_caption(found)}"),
        widgets.plot(winner_plot(found), "Who wins over round trip and rate"),
    ]


_ANSWER = Panel("race", _answer, ("until",), shows_errors=True)
_DETAILS = Panel("ladders", _details, ("until",))
_WORKINGS = Panel("workings", _workings_cards, ("until",))
_MAP = Panel("winners", _map)


_FORM = Form("handshake", (), (A, B), (("Save A", "scenario.toml"), ("Save B", "scenario-b.toml")))


def _layout(view: View) -> Content:
    winners = widgets.card(
        "Who wins over round trip and rate",
        controls.bar(controls.select(view, "until", "Time until", _MOMENTS, "ready_ms")),
        widgets.slot(_MAP, view),
        actions=_csv(view, "winners"),
    )
    return [
        *_FORM.beside(view, widgets.slot(_ANSWER, view), widgets.slot(_DETAILS, view), winners),
        widgets.slot(_WORKINGS, view),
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
            "timeline.csv": lambda view: _workings(view, "timeline"),
            "messages.csv": lambda view: _workings(view, "messages"),
            "operations.csv": lambda view: _workings(view, "operations"),
            "winners.csv": _winners,
        },
        files={
            "scenario.toml": lambda view: A.scenario(view).to_toml(),
            "scenario-b.toml": lambda view: B.scenario(view).to_toml(),
        },
        complete=lambda view: A.taken_from(ONLY, view),
    ),
    _FORM,
)
