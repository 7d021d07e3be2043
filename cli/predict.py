"""``pqbudget predict``."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from .options import ExplainOption, FormatOption, SetOption, StoreOption, argument
from .output import Format, print_rows, print_study, progress, say, warn


def command(
    scenarios: Annotated[list[Path], argument("SCENARIO...", "TOML files.")],
    assignments: SetOption = None,
    explain: ExplainOption = False,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Predict each scenario's handshake. Exit 1 if one misses its budget.

    Values with commas in --set, such as network.rtt_ms=100,600, span a grid.
    """
    from ..planner.prediction import Predictor
    from ..planner.scenario import load_scenario
    from ..planner.scenario.overrides import grid_of
    from ..presentation.value_tables import one_a_line
    from ..presentation.views.prediction import WithMeasurements, prediction_study, workings

    grid = grid_of(assignments or ())
    points = [(path, keys) for path in scenarios for keys in grid]
    predictors = [Predictor(load_scenario(path, keys), store) for path, keys in points]
    rows: list[dict[str, Any]] = []
    with progress("Predicting") as advance:
        for one, (_, keys) in zip(predictors, points, strict=True):
            row = WithMeasurements(one.scenario, store).add_to(one.predict().row())
            row |= workings(one) if explain and output_format.for_programs else {}
            rows.append({key: keys[key] and one.scenario.typed(key) for key in keys} | row)
            advance(len(rows), len(points))
    named = [row | {"scenario": str(path)} for row, (path, _) in zip(rows, points, strict=True)]
    is_sweep = len(grid) > 1 and not explain
    if output_format.for_programs:
        print_rows(rows, output_format)
    elif is_sweep:
        first = {name: name for name in ["scenario"] * (len(scenarios) > 1) + [*grid[0]]}
        table = one_a_line("", predictors[0].scenario, named, first)
        sys.stdout.write(table.to_text(output_format))
    else:
        for (path, keys), predictor, row in zip(points, predictors, rows, strict=True):
            if len(rows) > 1:
                title = " ".join((str(path), *(f"{key}={value}" for key, value in keys.items())))
                say(title if row is rows[0] else f"\n{title}", output_format)
            print_study(prediction_study(row, predictor), output_format, explain)
    if output_format.for_programs or is_sweep:
        for warning in dict.fromkeys(
            f"{row['scenario']}: " * (len(scenarios) > 1) + text
            for row in named
            for text in (*row["obstacles"], *row["warnings"])
        ):
            warn(warning)
    if not all(row["passes"] for row in rows):
        raise typer.Exit(1)
