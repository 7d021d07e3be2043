from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pqbudget import InputError, choose, load_scenario, predict
from pqbudget.data.combination import Combination
from pqbudget.planner import handshakes
from pqbudget.planner.search.bounds import MEMORY, bounds_by_field, cost_of
from pqbudget.planner.search.ranking import COSTS, pareto_front
from pqbudget.planner.search.space import search_space

SMALL = load_scenario(
    {
        "handshake": {
            "kex": ["ML-KEM-512", "X25519MLKEM768"],
            "auth": ["ML-DSA-44", "SLH-DSA-SHA2-128s", "ML-KEM-512"],
            "ca": ["ML-DSA-44", "SLH-DSA-SHA2-128f"],
            "client_auth": ["ML-DSA-44", "ML-KEM-768"],
        },
        "network": {"preset": "nb-iot"},
    }
)
ONE = {"protocol": "tls13", "kex": "ML-KEM-768", "auth": "ML-DSA-44", "ca": "ML-DSA-44"}
ONE |= {"implementation": "fast"}


def pinned(scenario, row):
    return handshakes.pinned(scenario, Combination.of(row))


def algorithms_in(scenario):
    names = {name for axes in search_space(scenario).grids for axis in axes[1:5] for name in axis}
    return [scenario.catalogue[name] for name in names if name]


@pytest.mark.parametrize("keys", [{}, {"network.loss_pct": 3, "usage.full_handshake_every": 4}])
def test_each_row_equals_predict(keys):
    scenario = SMALL.vary({"budget": {"ram_KiB": 64, "battery_years": 10}, **keys})
    rows = choose(scenario).rows
    assert len(rows) == 2 * (2 * 2 * 2 * 2) + 2 * (2 * 2 * 2)
    assert [row["rank"] for row in rows] == list(range(1, len(rows) + 1))
    for row in rows[::5]:
        extra = {"rank": row["rank"], "pareto": row["pareto"]}
        assert row == predict(pinned(scenario, row)) | extra


def test_by_default_nothing_weak_is_searched():
    algorithms = algorithms_in(load_scenario({"handshake.mutual": True}))
    assert {"Falcon-512", "ML-KEM-768", "X25519MLKEM768"} <= {one.name for one in algorithms}
    for algorithm in algorithms:
        assert not algorithm.classical and not algorithm.stateful
        statuses = {part.status for part in (algorithm, *algorithm.parts)}
        assert not statuses & {"broken", "eliminated", "superseded"}


def test_policies_and_levels_narrow_the_search():
    def names(**budget):
        return {one.name for one in algorithms_in(load_scenario({"budget": budget}))}

    assert not names(policy="nist") & {"Falcon-512", "HQC-1", "MAYO-1"}
    assert names(policy="cnsa2") == {"ML-KEM-1024", "ML-DSA-87"}
    assert {row["protocol"] for row in choose({"budget.policy": "cnsa2"}).rows} == {"tls13"}
    assert names(min_level=3) & {"ML-DSA-44", "ML-DSA-65"} == {"ML-DSA-65"}
    assert "X25519" in names(min_level=0) - names()


def test_a_listed_algorithm_that_the_policy_forbids_is_left_out_with_a_warning():
    choice = choose({"handshake": ONE | {"ca": ["Rainbow-I-Classic", "ML-DSA-44"]}})
    assert [row["ca"] for row in choice.rows] == ["ML-DSA-44"]
    assert "Rainbow-I-Classic is broken" in choice.warnings[0]


@pytest.mark.parametrize("key", [{"kex": "Kyber512"}, {"intermediates": ["Dilithium2"]}])
def test_nothing_allowed_is_a_failure_with_its_reason(key):
    choice = choose({"handshake": ONE | key})
    assert not choice.rows and not choice.passes
    assert "is superseded" in choice.verdict[1]


def test_a_search_over_a_million_is_refused_before_any_prediction(monkeypatch):
    monkeypatch.setattr("pqbudget.planner.search.result.Predictor", None)
    with pytest.raises(InputError, match="over the limit of 1,000,000"):
        choose({"handshake.mutual": True, "budget": {"policy": "any", "min_level": 0}})


def test_a_measured_energy_is_that_of_its_own_combination():
    assert choose({"handshake": ONE, "energy.handshake_mJ": 100}).rows[0]["handshake_mJ"] == 100
    assert (
        len({row["handshake_mJ"] for row in choose(SMALL, {"energy.handshake_mJ": 100}).rows}) > 10
    )


def test_the_order_is_clear_passes_then_close_calls_then_misses():
    rows = choose(SMALL, {"budget": {"ram_KiB": 64, "battery_years": 5}}).rows
    outcomes = [row["outcome"] for row in rows]
    assert set(outcomes) == {"passes", "too close", "fails"}
    assert outcomes == sorted(outcomes, key=["passes", "too close", "fails"].index)
    clear_mJ = [row["report_mJ"] for row in rows if row["outcome"] == "passes"]
    assert clear_mJ == sorted(clear_mJ)
    misses_pct = [sum(min(pct, 0) for pct in row["margins_pct"].values()) for row in rows]
    assert misses_pct == sorted(misses_pct, reverse=True)
    assert rows[0]["pareto"]


def test_margins_the_binding_limit_and_too_close():
    plain = predict({"handshake": ONE})
    ram_KiB, flash_KiB = plain["ram_B"] / 1024, plain["flash_B"] / 1024

    def judged(ram_factor):
        budget = {"ram_KiB": ram_KiB * ram_factor, "flash_KiB": 4 * flash_KiB}
        return choose({"handshake": ONE, "budget": budget})

    roomy = judged(2).rows[0]
    assert roomy["margins_pct"] == pytest.approx({"ram_KiB": 50, "flash_KiB": 75})
    assert (roomy["binding_limit"], roomy["outcome"]) == ("ram_KiB", "passes")
    assert judged(1).rows[0]["too_close"] == ["ram_KiB"]
    assert "too close to call" in judged(1.01).verdict[0]
    assert not judged(0.99).passes
    assert "It may still fit" in " ".join(judged(0.99).verdict)


def test_a_limit_on_an_unknown_figure_never_passes():
    choice = choose({"handshake": ONE | {"library": "rustls"}, "budget.flash_KiB": 1e6})
    assert choice.rows[0]["flash_B"] is None
    assert not choice.passes and choice.nearest_miss is None
    assert "flash (unknown)" in choice.verdict[1]


@pytest.mark.parametrize(
    ("budget", "levers"),
    [({"ram_KiB": 8, "flash_KiB": 20}, 0), ({"battery_years": 16}, 2), ({"data_MB": 200}, 2)],
)
def test_every_change_offered_for_the_nearest_miss_makes_it_pass(budget, levers):
    scenario = SMALL.vary({"budget": budget})
    choice = choose(scenario)
    assert choice.verdict[0].startswith("No combination passes")
    row, changes = choice.nearest_miss
    assert row is choice.rows[0] and len(changes) > levers
    for change in changes:
        assert predict(pinned(scenario, row), change.overrides)["passes"], change.text
    tighter = {
        key: value * (1.02 if "battery" in key else 0.98)
        for key, value in changes[0].overrides.items()
    }
    assert not choose(scenario, tighter).passes


def test_the_nearest_miss_does_not_break_a_second_limit_to_gain_a_little_on_the_first():
    signing = ONE | {"client_auth": "ML-DSA-44", "implementation": None}
    budget = {"ram_KiB": 64, "battery_years": 15}
    row, changes = choose(
        {"handshake": signing, "network.preset": "nb-iot", "budget": budget}
    ).nearest_miss
    assert row["implementation"] == "small-stack"
    assert list(changes[0].overrides) == ["budget.battery_years"]


def test_the_verdict_leads_with_what_can_ship_and_gives_kemtls_beside_it():
    choice = choose(SMALL)
    answer, *caveats = choice.verdict
    assert choice.rows[0]["protocol"] == "kemtls-pdk"
    assert answer.startswith("Best fit: TLS 1.3")
    assert "kemtls" in [row["protocol"] for row in choice.choices]
    assert (
        len(choice.glance.caveats) <= 3
        and caveats[: len(choice.glance.caveats)] == choice.glance.caveats
    )
    standard = next(row for row in choice.rows if row["protocol"] == "tls13")
    assert Combination.of(choice.shippable) == Combination.of(standard)
    assert "not a standard" not in " ".join(choose({"handshake": ONE}).verdict)
    old = choose({"handshake": ONE | {"protocol": "tls12"}})
    assert "TLS 1.2 is not a standard" in " ".join(old.verdict)


def test_the_alternatives_are_different_choices_with_a_reason():
    choice = choose({"network.preset": "lte-m", "budget.policy": "nist"}, top=1)
    by_reason = {row["reason"]: row for row in choice.alternatives}
    assert by_reason["a hybrid key exchange"]["kex"].endswith("MLKEM768")
    assert by_reason["NIST level 5"]["auth"] == "ML-DSA-87"
    assert by_reason["what KEMTLS would give"]["protocol"] == "kemtls"
    rows = [choice.shippable, *choice.alternatives]
    assert len({Combination.of(row) for row in rows}) == len(rows)


@given(st.lists(st.tuples(*[st.sampled_from([1, 2, 3, inf])] * len(COSTS)), max_size=40))
def test_the_front_is_what_nothing_beats(points):
    def beats(a, b):
        return a != b and all(x <= y for x, y in zip(a, b, strict=True))

    assert pareto_front(points) == {p for p in points if not any(beats(q, p) for q in points)}


@settings(max_examples=20)
@given(
    st.fixed_dictionaries(
        {"dtls.initial_rto_ms": st.just(20_000)},
        optional={
            "budget.ram_KiB": st.floats(15, 90),
            "budget.flash_KiB": st.floats(70, 160),
            "budget.handshake_s": st.floats(0.1, 40),
            "budget.battery_years": st.floats(1, 40),
            "budget.data_MB": st.floats(50, 1500),
            "network.preset": st.sampled_from(["lte-m", "ble", "broadband"]),
            "device.role": st.just("server"),
            "usage.full_handshake_every": st.just(5),
            "usage.session": st.just("kept"),
            "usage.keep_alive_s": st.just(900),
            "usage.application": st.sampled_from(["mqtt", "coap"]),
            "network.nat_timeout_s": st.sampled_from([60, 1000]),
            "handshake.protocol": st.sampled_from([["tls13", "dtls13"], "dtls13"]),
            "dtls.connection_id_B": st.just(8),
            "handshake.cached": st.just(True),
            "network.loss_pct": st.just(2),
            "server.preset": st.sampled_from(["go", "wolfssl"]),
            "handshake.keeps_today": st.just(True),
            "build.record_in_B": st.just(8192),
            "device.ram_KiB": st.just(48),
            "handshake.library": st.just("rustls"),
        },
    ),
    st.integers(1, 12),
)
def test_the_quick_search_gives_the_verdict_and_rows_of_the_exhaustive_one(keys, top):
    whole, quick = choose(SMALL, keys), choose(SMALL, keys, top=top)
    # The verdict and the nearest miss are made from these alone.
    for name in ("shippable", "alternatives", "passes"):
        assert getattr(quick, name) == getattr(whole, name)
    assert quick.first_rows(top) == whole.rows[:top]
    assert len(quick.rows) >= max(top, sum(row["passes"] for row in whole.rows))
    assert quick.rows == whole.rows[: len(quick.rows)]


def test_the_quick_search_skips_most_of_a_large_space_and_agrees():
    keys = {"handshake.protocol": ["tls13", "kemtls"], "network.preset": "lte-m"}
    keys |= {"handshake.kex": ["ML-KEM-512", "HQC-1"], "handshake.implementation": "fast"}
    whole, quick = choose(keys), choose(keys, top=20)
    assert quick.first_rows(20) == whole.rows[:20]
    assert quick._searcher.estimate.cache_info().currsize < whole.searched_count / 4


@pytest.mark.parametrize(
    "keys",
    [
        {"handshake.protocol": "dtls13", "network.preset": "nb-iot-live", "network.loss_pct": 2},
        {"handshake.protocol": ["tls13", "kemtls"], "handshake.library": "mbedtls"},
    ],
)
def test_close_calls_are_ranked_exactly_without_predicting_every_row(keys):
    signatures = ["ML-DSA-44", "ML-DSA-87", "Falcon-512", "Falcon-padded-512"]
    names = dict.fromkeys(("auth", "ca", "client_auth"), signatures)
    if "kemtls" in keys["handshake.protocol"]:
        names |= dict.fromkeys(("auth", "client_auth"), (*signatures, "ML-KEM-512"))
    tables = {
        "handshake": {"kex": ["ML-KEM-512", "ML-KEM-1024"], "mutual": True}
        | {role: list(some) for role, some in names.items()},
        "budget": {"handshake_s": 10, "battery_years": 10, "flash_KiB": 200},
    }
    if "handshake.library" in keys:
        tables["budget"] |= {"flash_KiB": 130}
    whole, quick = choose(tables, keys), choose(tables, keys, top=3)
    assert whole.rows[2]["outcome"] == "too close"
    assert quick.first_rows(3) == whole.rows[:3]
    assert quick._searcher.estimate.cache_info().currsize < whole.searched_count / 3
    assert quick.first_rows(whole.searched_count) == whole.rows


@pytest.mark.parametrize("library", ["wolfssl", "mbedtls"])
def test_no_row_needs_less_memory_than_its_bound(library):
    signatures = ["ML-DSA-44", "Falcon-512", "Falcon-padded-512", "Falcon-padded-1024", "MAYO-1"]
    signatures += ["SLH-DSA-SHA2-128s", "SLH-DSA-SHA2-128f"]
    keys = {"protocol": "tls13", "kex": "ML-KEM-512", "mutual": True, "library": library}
    keys |= dict.fromkeys(("auth", "ca", "client_auth"), signatures)
    quick = choose({"handshake": keys}, top=1)
    predictor, space = quick._searcher.predictor, quick._space
    least = bounds_by_field(predictor, space)
    for place, combination in enumerate(space.combinations()):
        footprint = predictor.costs.full(combination).footprint
        assert all(least[field][place] <= cost_of(footprint, field) for field in MEMORY)


def test_an_energy_that_no_row_has_does_not_force_a_full_search():
    keys = {"device.preset": "rpi3", "network.preset": "ethernet", "budget.battery_years": 5}
    whole, quick = choose(SMALL, keys), choose(SMALL, keys, top=2)
    assert all(row["report_mJ"] is None for row in whole.rows)
    assert quick.first_rows(2) == whole.rows[:2]
    assert quick._searcher.estimate.cache_info().currsize < whole.searched_count


def test_an_obstacle_that_every_row_has_does_not_force_a_full_search():
    keys = {"network.preset": "lte-m", "usage.reports_per_day": 0.1, "budget.battery_years": 22}
    whole = choose(SMALL, keys)
    quick = choose(SMALL, keys, top=2)
    assert all(row["obstacles"] for row in whole.rows) and not quick.passes
    assert (quick.first_rows(2), quick.verdict) == (whole.rows[:2], whole.verdict)
    assert quick._searcher.estimate.cache_info().currsize < whole.searched_count


def test_a_bootloader_that_misses_its_limit_does_not_force_a_full_search():
    keys = {"update.bootloader": "mcuboot", "budget.boot_s": 0.001, "network.preset": "lte-m"}
    quick = choose(SMALL, keys, top=2)
    assert quick.first_rows(2) == choose(SMALL, keys).rows[:2]
    assert quick._searcher.estimate.cache_info().currsize < quick.searched_count


def test_hash_based_signatures_lead_only_where_nothing_else_passes():
    keys = {"handshake": ONE | {"auth": ["ML-DSA-44", "SLH-DSA-SHA2-128s"], "ca": None}}
    rows = choose(keys, {"handshake.ca": keys["handshake"]["auth"]}).rows
    least_KiB = min(row["flash_B"] for row in rows) / 1024
    assert choose(keys, top=1).shippable["auth"] == "ML-DSA-44"
    tight = choose(keys, {"budget.flash_KiB": least_KiB + 0.1}, top=1).shippable
    assert tight["passes"] and tight["auth"].startswith("SLH-DSA")


def test_what_the_device_cannot_hold_ranks_below_what_it_can():
    signing = {"handshake": ONE | {"client_auth": "ML-DSA-44", "implementation": None}}
    assert choose(signing).rows[0]["implementation"] == "fast"
    small, large = choose(signing, {"device.ram_KiB": 48}).rows
    assert (small["implementation"], small["obstacles"]) == ("small-stack", [])
    assert large["obstacles"] == ["TLS needs more than the device's 48 KiB of RAM."]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"device.flash_KiB": 16}, "16 KiB of flash"),
        ({"network.preset": "nb-iot", "tcp.preset": "zephyr-2"}, "TCP"),
    ],
)
def test_a_winner_that_cannot_work_says_so_at_once(keys, reason):
    answer, why, *_ = choose({"handshake": ONE}, keys).verdict
    assert answer.startswith("Best fit, but it cannot work") and reason in why


def test_a_server_pays_for_checking_its_clients():
    keys = {"auth": "ML-DSA-65", "ca": "ML-DSA-65", "client_auth": ["ML-DSA-87", "ML-DSA-65"]}
    device = {"preset": "stm32f439", "role": "server"}
    choice = choose({"handshake": ONE | keys, "device": device, "network.preset": "ethernet"})
    assert choice.rows[0]["client_auth"] == "ML-DSA-65"
    assert "checks the client after that" in " ".join(choice.verdict)


def test_the_verdict_names_poor_coverage_only_where_it_changes_the_outcome():
    scenario = load_scenario({"handshake": ONE, "network.preset": "nb-iot"})
    poor_years = predict(scenario, {"radio.coverage_level": 1})["battery_years"]
    tight = choose(scenario, {"budget.battery_years": 1.1 * poor_years})
    assert f"battery life ({poor_years:.3g} against" in " ".join(tight.verdict)
    roomy = choose(scenario, {"budget.battery_years": 0.9 * poor_years})
    assert "poor coverage" not in " ".join(roomy.verdict)


def test_the_answer_promises_no_more_years_than_the_cell_keeps():
    choice = choose({"handshake": ONE, "usage.reports_per_day": 0.2, "budget.battery_years": 5})
    assert choice.rows[0]["battery_years"] > 20
    assert "and 20 years" in choice.verdict[0]


@pytest.mark.parametrize(("rtt_ms", "beside_ms"), [(3000, 2700), (2900, 3190), (1500, None)])
def test_a_verdict_beside_a_timer_says_so(rtt_ms, beside_ms):
    choice = choose(SMALL, {"network.rtt_ms": rtt_ms})
    assert (f"timer's edge: at {beside_ms or 0:,} ms" in " ".join(choice.verdict)) == bool(
        beside_ms
    )
    assert bool(choice.what_if(choice.shippable).jump) == bool(beside_ms)


def test_years_past_the_cells_shelf_life_are_an_obstacle():
    keys = {"usage.reports_per_day": 0.1, "battery.preset": "ls33600"}
    assert not choose(SMALL, keys | {"budget.battery_years": 20}).rows[0]["obstacles"]
    answer, obstacle, *_ = choose(SMALL, keys | {"budget.battery_years": 22}).verdict
    assert "cannot work as set up" in answer and "shelf life of 20 years" in obstacle
