"""``pqbudget predict``."""

from pathlib import Path
from typing import Annotated

import typer

from .options import FormatOption, SetOption, StoreOption
from .output import Format, note, print_rows, print_table, say, warn


def command(
    scenarios: Annotated[list[Path], typer.Argument(metavar="SCENARIO...", help="TOML files.")],
    assignments: SetOption = None,
    explain: Annotated[
        bool,
        typer.Option(
            "--explain", help="Add the messages, operations, memory and assumptions behind it."
        ),
    ] = False,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Predict each scenario's handshake. Exit 1 if one misses its budget.

    Values with commas in --set, such as network.rtt_ms=100,600, span a grid.
    """
    from ..planner.prediction import Predictor
    from ..planner.prediction import explain as explained
    from ..planner.scenario import load_scenario
    from ..planner.scenario.assignments import grid_of
    from ..presentation.value_tables import one_a_line
    from ..presentation.views import prediction as layout
    from ..presentation.views.prediction import WithMeasurements

    grid = grid_of(assignments or ())
    points = [(path, keys) for path in scenarios for keys in grid]
    predictors = [Predictor(load_scenario(path, keys), store) for path, keys in points]
    rows = [
        {key: one.scenario.typed(key) for key in keys}
        | WithMeasurements(one.scenario, store).add_to(one.predict().row())
        for one, (_, keys) in zip(predictors, points, strict=True)
    ]
    for_programs = output_format in (Format.JSON, Format.CSV)
    is_sweep = len(grid) > 1 and not (explain or for_programs)
    warnings: dict[str, None] = {}
    for place, ((path, keys), predictor, row) in enumerate(
        zip(points, predictors, rows, strict=True)
    ):
        workings = layout.workings(explained(predictor)) if explain else {}
        if for_programs:
            row |= workings
        elif not is_sweep:
            title = " ".join((str(path), *(f"{key}={value}" for key, value in keys.items())))
            say(f"\n{title}" if place else title, output_format)
            say(layout.headline(row, predictor.scenario), output_format)
            for title, table in (layout.tables(row, predictor) | workings).items():
                say(f"\n{title.capitalize()}\n", output_format)
                print_rows(table, output_format)
            if row["measure_next"]:
                say(f"\n{row['measure_next']}", output_format)
            if row["binding_limit"] and (left := layout.left_open(predictor.scenario)):
                note(f"Using defaults for {', '.join(left)}. `pqbudget choose` searches them.")
        prefix = f"{path}: " if len(scenarios) > 1 else ""
        warnings |= dict.fromkeys(prefix + warning for warning in row["warnings"])
    if is_sweep:
        named = [row | {"scenario": str(path)} for row, (path, _) in zip(rows, points, strict=True)]
        first = {name: name for name in ["scenario"] * (len(scenarios) > 1) + [*grid[0]]}
        print_table(*one_a_line(predictors[0].scenario, named, first), output_format)
    elif for_programs:
        print_rows(rows, output_format)
    for warning in warnings:
        warn(warning)
    if not all(row["passes"] for row in rows):
        raise typer.Exit(1)
