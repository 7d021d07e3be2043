import pytest
from support.stores import GOOD_LOG, LOG_PATH, log_of, own_rows, write_files

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data.campaign import HARNESS_CONSTANTS, Constants


@pytest.fixture
def ingest(tmp_path):
    def run(toml, files=None):
        files = files or {LOG_PATH.format(1): GOOD_LOG}
        summary = ingest_paths(write_files(tmp_path / "c", files | {"campaign.toml": toml}))
        return open_store().last_ingested(), summary

    return run


def test_keys_describe_the_campaign_and_unknown_ones_are_kept(ingest):
    campaign, summary = ingest(
        'name = "rev B"\nboard = "nRF"\nclock_MHz = 64\nday = 2024-05-01\nevidense = "synthetic"\n'
        "[constants]\nbase_text_B = { pqtls = 9 }\nstack_B = { kyber512 = 7 }\n"
    )
    assert (campaign.name, campaign.board, campaign.clock_MHz) == ("rev B", "nRF", 64)
    assert campaign.settings["day"] == "2024-05-01"
    assert campaign.constants.base_text_B == {"kemtls": 180_864, "tls13": 9}
    assert campaign.constants.stack_B == HARNESS_CONSTANTS.stack_B | {"Kyber512": 7}
    assert "line 5: evidense is kept as a description" in summary.warnings[0]


@pytest.mark.parametrize(
    ("toml", "files"), [('evidence = "emulated"', None), ("", {"other.txt": GOOD_LOG})]
)
def test_the_papers_constants_stay_with_its_layout_on_hardware(ingest, toml, files):
    campaign, _ = ingest(toml, files)
    assert (campaign.clock_MHz, campaign.constants) == (None, Constants())


def test_changed_settings_reach_unchanged_files(ingest):
    ingest("")
    campaign, summary = ingest('clock_MHz = 80\nnote = "only described"')
    assert (campaign.clock_MHz, summary.campaigns[0].unchanged) == (80, 1)
    campaign, summary = ingest('evidence = "Synthetic"')
    assert (campaign.evidence, summary.campaigns[0].replaced) == ("synthetic", 1)
    assert own_rows("runs", "evidence") == [("synthetic",)]


def test_lines_win_over_rules_over_paths_over_defaults(ingest):
    toml = 'network = "wifi"\nkex = "x25519"\nignore = "old"\n[[files]]\nmatch = "*_[23].txt"\n'
    files = {LOG_PATH.format(n): GOOD_LOG for n in (1, 2)} | {"z.txt": GOOD_LOG, "old/a.txt": "?"}
    files[LOG_PATH.format(3)] = "network,nb-iot\n" + GOOD_LOG
    _, summary = ingest(toml + 'network = "ble"\n', files)
    assert [row[1:] for row in own_rows("runs", "file, network, kex")] == [
        ("broadband", "Kyber512"),
        ("ble", "Kyber512"),
        ("nb-iot", "Kyber512"),
        ("wifi", "X25519"),
    ]
    assert summary.rejected == []


def test_ignoring_a_stored_file_takes_it_out(ingest):
    files = {name: log_of(n) for n, name in enumerate(["a.txt", "b.txt", "old/c.txt"])}
    ingest("", files)
    _, summary = ingest('ignore = ["b.*", "old"]', files)
    assert (summary.campaigns[0].removed, own_rows("runs", "file")) == (2, [("a.txt",)])
    campaign, summary = ingest('ignore = "*"', files)
    assert (summary.campaigns[0].removed, campaign) == (1, None)


def test_two_clocks_in_one_campaign_get_a_warning(tmp_path):
    for clock_MHz in (64, 80):
        files = {"campaign.toml": f"clock_MHz = {clock_MHz}", "a.txt": log_of(clock_MHz)}
        write_files(tmp_path / "all" / str(clock_MHz), files)
    summary = ingest_paths(tmp_path / "all", campaign="c")
    assert any("different values for clock_MHz" in warning for warning in summary.warnings)


def test_line_patterns_read_another_firmware(ingest):
    ingest('[patterns]\nlines = ["took {handshake_ms} ms"]', {"a.log": "boot\ntook 41 ms\n"})
    assert own_rows("measurements", "metric, value, line") == [("handshake_ms", 41, 2)]


@pytest.mark.parametrize(
    ("toml", "line", "says"),
    [
        ('\nevidence = "mesured"', 2, "Did you mean measured"),
        ("clock_MHz = 72000000", 1, "clock_MHz = 72"),
        ('clock_MHz = "fast"', 1, "a number above 0"),
        ("clock_MHz = nan", 1, "a number above 0"),
        ("name = 5", 1, "must be text"),
        ('protocol = "kemtsl"', 1, "kemtls"),
        ("[constants]\nlibrary_B = -1", 2, "whole number"),
        ("[constants]\nstack = 1", 2, "stack_B"),
        ("[constants]\nstack_B = 1", 2, "a figure an algorithm"),
        ('[[files]]\nkex = "x25519"', 1, "match must be"),
        ('files = "a"', 1, "[[files]]"),
        ("[power]\nvoltage_V = -3", 2, "voltage_V"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_nothing_is_stored(
    ingest, own_store, toml, line, says
):
    with pytest.raises(InputError) as caught:
        ingest(toml)
    assert caught.value.path.endswith("campaign.toml")
    assert caught.value.line == line
    assert says in str(caught.value)
    assert not own_store.exists()
