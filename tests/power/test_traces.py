"""One trace in many formats: 5 µA asleep, and two handshakes of 0.2 s at 10 mA."""

import io
import json
import struct
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from pytest import approx
from support.mangling import mangled, read_or_refuse

from pqbudget.data.errors import InputError
from pqbudget.data.toml_file import parse_toml
from pqbudget.ingest import blocks
from pqbudget.ingest.detect import read_bytes, read_file
from pqbudget.ingest.power import csv_trace
from pqbudget.ingest.settings import PowerSettings, ReadSettings, settings_from

BUSY = [100 <= n < 300 or 600 <= n < 800 for n in range(1001)]
SAMPLES = [(n / 1000, 0.01 if busy else 5e-6, int(busy)) for n, busy in enumerate(BUSY)]
NOON = datetime(2024, 5, 3, 12)


def table(header, row):
    return "\n".join([header, *(row(*sample) for sample in SAMPLES), ""])


def session(samples=SAMPLES):
    raw = b"".join(
        struct.pack("<f", amps * 1e6) + struct.pack(">H", 0x5559 if pin else 0x5555)
        for _, amps, pin in samples
    )
    with zipfile.ZipFile(held := io.BytesIO(), "w") as archive:
        archive.writestr("session.raw", raw)
        described = {"metadata": {"samplesPerSecond": 1000}, "formatVersion": 2}
        archive.writestr("metadata.json", json.dumps(described))
    return held.getvalue()


PPK2 = table(
    "Timestamp(ms),Current(uA),D0-D7", lambda s, a, p: f"{s * 1e3:g},{a * 1e6:.3f},0{p}0-0000"
)
PLAIN = table("time_s,current_mA", lambda s, a, p: f"{s},{a * 1e3}")
TRACES = {
    "ppk2 csv": PPK2,
    "ppk2 pins": table(
        "Timestamp(ms),Current(uA),D0,D1", lambda s, a, p: f"{s * 1e3:g},{a * 1e6},1,{p}"
    ),
    "ppk2 session": session(),
    "joulescope": table("#time,current,voltage,power", lambda s, a, p: f"{s},{a},3.0,{a * 3}"),
    "joulescope utc": table(
        "#time,current,voltage", lambda s, a, p: f"{NOON + timedelta(0, s):%Y%m%dT%H%M%S.%f}Z,{a},3"
    ),
    "joulescope waveform": table("# time,JS220-1.current", lambda s, a, p: f"{s:e},{a:e}"),
    "otii": table(
        '"Wall-clock time (UTC)","Arc Main Current (A)","Arc Main Voltage (V)"',
        lambda s, a, p: f'"{NOON + timedelta(0, s)}","{a}","3"',
    ),
    "current first": table(
        "# a note\nCurrent (µA),rx timestamp (us)", lambda s, a, p: f"{a * 1e6},{s * 1e6}"
    ),
    "german": table(
        "Messung 3;;\n\nZeit [s];Strom [mA];Marker",
        lambda s, a, p: f"{s:.4f};{a * 1e3};{p}".replace(".", ","),
    ),
    "units row": table("Time\tCurrent\nms\tmA", lambda s, a, p: f"{s * 1e3:g}\t{a * 1e3}"),
    "time of day": table("Time,I (mA)", lambda s, a, p: f"12:00:{s:06.3f},{a * 1e3}"),
    "units in cells": table("time,current", lambda s, a, p: f"{s} s," + ("10 mA" if p else "5 µA")),
    "camel case": table("timeMs,Current M A", lambda s, a, p: f"{s * 1e3:g},{a * 1e3}"),
    "utf-16": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "code page": table("t/s,I/µA", lambda s, a, p: f"{s},{a * 1e6}").encode("cp1252"),
    "blank rows": PLAIN.replace("\n0.5,", "\n,\n\n0.5,").rstrip(),
}


def read(content, **settings):
    raw = content.encode() if isinstance(content, str) else content
    return read_bytes(raw, "trace", ReadSettings(power=PowerSettings(**settings)))


@pytest.fixture(params=["whole", "small blocks", "small blocks through Arrow"])
def any_blocks(request, monkeypatch):
    if request.param != "whole":
        monkeypatch.setattr(blocks, "_BLOCK_B", 1001)
    if "Arrow" in request.param:
        monkeypatch.setattr(csv_trace, "_WORTH_ARROW_B", 0)


@pytest.mark.parametrize("name", TRACES)
def test_every_format_gives_the_same_handshakes(name, any_blocks):
    reading = read(TRACES[name], voltage_V=3)
    found = [event[:6] for event in reading.power_events]
    assert found == [approx((start_s, 0.2, 2, 6, 10, 0), rel=1e-5) for start_s in (0.1, 0.6)]
    expected = {"samples": 1001, "charge_mC": 4.003, "energy_mJ": 12.009, "gaps": 0}
    expected |= {"handshake_mJ": 6, "handshake_ms": 200, "idle_current_uA": 5}
    assert {key: reading.totals[key] for key in expected} == approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("heading", "low", "high"),
    [
        ("Marker", "0.0", "1.0"),
        ("Marker", "FALSE", "TRUE"),
        ("Marker", "", "x"),
        ("Trigger", "0.02", "3.28"),
        ("GPI 1", "low", "high"),
        ("D0-D7", "00000000", "01000000"),
        ("d0 d7", "0", "1000000"),
        ("D0-D7", "0.0", "1000000.0"),
    ],
)
def test_a_marker_is_read_however_a_spreadsheet_spells_it(heading, low, high, any_blocks):
    # The pin marks only the second burst, so a threshold in its place would show.
    trace = table(
        f"time_s,current_mA,{heading}",
        lambda s, a, p: f"{s},{a * 1e3},{high if p and s > 0.5 else low}",
    )
    marker = "D1" if heading[0] in "Dd" else heading
    for settings in ({}, {"marker": marker}):
        assert [event[:3] for event in read(trace, **settings).power_events] == [
            approx((0.6, 0.2, 2))
        ]


@pytest.mark.parametrize("footer", ["Total,,4003", "Total,500.5,4003", "Mean:,0.5,4\nMax,1,10"])
def test_a_row_of_totals_is_no_sample(footer, any_blocks):
    trace = table("sample,time_s,current_mA", lambda s, a, p: f"{s * 1000:g},{s},{a * 1e3}")
    assert read(f"{trace}{footer}\n").totals == approx(read(trace).totals)


def test_an_event_points_at_its_first_row(any_blocks):
    assert [event.line for event in read(PPK2).power_events] == [102, 602]
    assert [event.line for event in read(TRACES["blank rows"]).power_events] == [102, 604]
    assert [event.line for event in read(TRACES["utf-16"]).power_events] == [102, 602]


def test_energy_is_unknown_without_a_voltage():
    reading = read(PPK2)
    assert reading.totals["energy_mJ"] is reading.power_events[0].energy_mJ is None


def test_settings_choose_what_counts_as_a_handshake(any_blocks):
    assert read(PLAIN, threshold_mA=1, merge_gap_s=0.5).totals["handshake_mC"] == approx(4.0015)
    assert read(PLAIN, threshold_mA=20).totals["handshake_mC"] is None
    assert read(PLAIN, min_duration_s=0.3).power_events == []
    inverted = read(PPK2, marker="!d1")
    assert (inverted.totals["events"], inverted.totals["handshake_ms"]) == (3, approx(300))


def test_gaps_are_bridged_and_bad_samples_reported(any_blocks):
    rows = PPK2.split("\n")
    rows[21], rows[31] = "20,4000000000.000,00000000", "30,oops"
    del rows[151:201]
    reading = read("\n".join(rows))
    assert (reading.totals["gaps"], reading.totals["gap_s"]) == (3, approx(0.052))
    assert reading.totals["charge_mC"] == approx(4.003)
    assert reading.power_events[0].gap_s == approx(0.05)
    assert "absurd currents, above 1.2 A, were left out: 1 (first on line 22)" in reading.warnings
    assert "samples that are no numbers were left out: 1 (first on line 32)" in reading.warnings


def noisy(idle_mA, idle_noise_mA, active_mA, busy):
    chance = np.random.default_rng(1)
    current_mA = chance.normal(idle_mA, idle_noise_mA, 20_000)
    for start in (5000, 15_000):
        current_mA[start : start + busy] = chance.normal(active_mA, active_mA / 30, busy)
    return "time_ms,current_mA\n" + "".join(f"{n},{mA:.6f}\n" for n, mA in enumerate(current_mA))


@pytest.mark.parametrize(
    "levels",
    [(0.003, 0.0005, 8, 3000), (0.002, 0.003, 5, 20), (5, 0.2, 8, 2000), (1, 0.3, 40, 500)],
)
def test_the_threshold_is_found_in_noise(levels):
    durations_s = [event.duration_s for event in read(noisy(*levels)).power_events]
    assert durations_s == approx([levels[-1] / 1000] * 2, rel=0.01)


@pytest.mark.parametrize("levels", [(5, 0.5, 0, 0), (0.002, 0.003, 0, 0), (5, 0, 0, 0)])
def test_noise_alone_holds_no_handshake(levels):
    assert read(noisy(*levels)).power_events == []


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("time_s,current\n0,1\n1,1\n", {}, "line 1: the column 'current' names no unit"),
        ("time,current_mA\n0,1\n10,1\n", {}, "names no unit"),
        ("Current(uA)\n1.0\n2.0\n", {}, "sample rate"),
        ("time_s,current_mA\n0,1\n2,1\n1,1\n", {}, "line 4: time runs backwards"),
        ("time_s,current_A\n0,5000\n1,6000\n", {}, "Check the unit"),
        ("time_s,current_mA\n0,0,1,5\n0,1,1,5\n", {}, "decimal commas"),
        ("time_s,current_mA\n", {}, "no two samples"),
        (PPK2, {"marker": "D9"}, "no marker pin 'D9'"),
        (session()[:-50], {}, "damaged or cut off"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_what_cannot_be_known_is_refused_with_the_cause(content, settings, message):
    with pytest.raises(InputError, match=message):
        read(content, **settings)


def test_a_campaign_supplies_what_the_trace_lacks():
    settings = settings_from(parse_toml("[power]\nvoltage_V = 2\nsample_rate_Hz = 10", "c.toml"))
    reading = read_bytes(b"Current(uA)\n" + b"1000.0\n" * 11, "trace", settings)
    assert reading.totals["energy_mJ"] == approx(2)
    for typed, message in (("voltage = 3", "voltage_V"), ("voltage_V = 3300", "millivolts")):
        with pytest.raises(InputError, match=f"c.toml, line 2: .*{message}"):
            settings_from(parse_toml(f"[power]\n{typed}", "c.toml"))


@pytest.mark.parametrize("name", ["ppk2 csv", "ppk2 session", "otii", "german"])
@given(mangle=mangled())
def test_a_mangled_trace_gives_a_result_or_a_message(name, mangle):
    trace = TRACES[name]
    read_or_refuse(mangle(trace if isinstance(trace, bytes) else trace[:4000].encode()), "trace")


def test_a_real_powershield_trace(shared):
    totals = read_file(shared / "samples/power/lpm01a_lib_example.csv").totals
    assert (totals["samples"], totals["duration_s"], totals["gaps"]) == (4720, approx(4.717438), 0)
    assert totals["sample_mean_uA"] == approx(5609.0329)
