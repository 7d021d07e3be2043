import re
import runpy
from pathlib import Path

from pqbudget import choose, predict
from pqbudget.planner.scenario import parse_scenario
from pqbudget.planner.scenario.tables import DECLARATIONS

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "scenario.md").read_text(encoding="utf-8")


def test_generated_regions_are_current():
    generate = runpy.run_path(DOCS / "generate.py")
    for page in generate["PAGES"]:
        text = page.read_text(encoding="utf-8")
        assert text == generate["filled"](text), "Run python docs/generate.py"
    assert generate["filled"](MANUAL.replace("`rtt_ms` |", "`stale` |")) == MANUAL


def test_every_table_has_its_region():
    assert {*re.findall(r"<!-- keys (\w+) -->", MANUAL)} == {*DECLARATIONS, "algorithms"} - {
        "today"
    }


def test_the_manuals_scenarios_can_be_predicted():
    examples = re.findall(r"```toml\n(.*?)```", MANUAL, re.S)
    assert examples
    for text in examples:
        assert predict(parse_scenario(text))["ready_ms"] > 0


def test_the_manual_explains_every_field_of_a_prediction():
    pages = "".join((DOCS / name).read_text("utf-8") for name in ("models.md", "choosing.md"))
    row = choose({"budget.policy": "cnsa2"}).shippable
    assert [field for field in row if f"`{field}`" not in pages] == []
