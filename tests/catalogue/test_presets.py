import json

import pytest

from pqbudget.data.evidence import Grade
from pqbudget.data.presets import bundled_presets
from pqbudget.planner.scenario import load_scenario
from pqbudget.planner.scenario.tables import PRESET_KIND, table_keys
from pqbudget.planner.scenario.validation import check
from pqbudget.presentation.views.listing import LISTS, brief_listing, listing


@pytest.mark.parametrize(("table", "kind"), PRESET_KIND.items())
def test_bundled_presets_obey_their_keys(table, kind):
    for preset in bundled_presets().of(kind).values():
        naming = {"library": "handshake.library", "build": "library.build"}
        load_scenario({naming.get(table, f"{table}.preset"): preset.name})
        for name, figure in preset.figures.items():
            key = table_keys(table)[name.partition(".")[0]]
            written = tuple(figure.value) if key.shape == "list" else figure.value
            assert check(key, figure.value, f"{preset.name}.{name}") == written
            assert figure.evidence is not Grade.SYNTHETIC
            assert figure.source != "typical" or figure.evidence is Grade.ASSUMED, name


def test_a_preset_inherits_fitted_constants():
    libraries = bundled_presets().of("libraries")
    fitted = libraries["gonzalez2022"].figures["public_code_B.Dilithium2"]
    assert fitted.evidence is Grade.MODELLED
    assert libraries["mbedtls"].figures["public_code_B.Dilithium2"] == fitted


@pytest.mark.parametrize("name", LISTS)
def test_every_list_has_rows(name):
    scenario = load_scenario()
    assert len(listing(name, scenario)) == len(brief_listing(name, scenario)) > 3


def test_list_command(cli, tmp_path):
    (tmp_path / "own.toml").write_text('[algorithms.Mine]\nbased_on = "mldsa44"\n')
    listed = cli("list", "algorithm", "--scenario", "own.toml", "--format", "json").stdout
    by_name = {row["name"]: row for row in json.loads(listed)}
    assert by_name["Mine"]["signature_B"] == 2420
    assert by_name["ML-DSA-44"]["implementations"]["small-stack"]["encaps_or_sign_stack_B"] == 5080
    assert "Did you mean devices" in cli("list", "devises", status=2).stderr
