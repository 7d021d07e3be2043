"""A capture that is cut short or damaged says so, and gives no wrong value."""

import gzip
import json
import random

import pytest
from support.captures import SIZES, as_pcap, index, metrics, packets_in, path_of, read_raw, runs_of

from pqbudget.data.errors import InputError
from pqbudget.ingest.inspection import describe

ROWS = index("captures") + index("recordings")
NAMES = list(dict.fromkeys(row["file"].partition(".")[0] for row in ROWS))


def first_connection(name):
    packets = packets_in(name)
    runs = runs_of(packets)
    is_tcp = not name.startswith("dtls")
    return packets[: runs[1].line - 1 - 3 * is_tcp] if len(runs) > 1 else packets, runs[0]


def check(packets, whole, same=SIZES, **options):
    """Returns the statuses, once each label and value is known to be right or absent."""
    try:
        runs = runs_of(packets, **options)
    except InputError as error:
        assert "handshake" in str(error) or "no packets" in str(error)
        return []
    assert len(runs) == 1
    for run in runs:
        assert run.combination.protocol in (None, whole.combination.protocol)
        assert run.combination.kex in (None, whole.combination.kex)
        found = metrics(run)
        for metric in set(same) & set(found):
            assert found[metric] == metrics(whole)[metric], metric
        if run.status != "ok":
            assert run.status == "cut-off"
            assert run.note
            assert set(found) <= {"rtt_ms", "offered_groups", "offered_shares", "agreed_group"}
    return [run.status for run in runs]


@pytest.mark.parametrize("name", NAMES)
def test_the_capture_ends_early(name):
    packets, whole = first_connection(name)
    same = (*SIZES, "handshake_ms")
    statuses = [check(packets[:count], whole, same) for count in range(min(len(packets), 80) + 1)]
    assert ["cut-off"] in statuses
    assert statuses[-1] == ["ok"]


@pytest.mark.parametrize("name", NAMES)
def test_the_capture_starts_late(name):
    packets, whole = first_connection(name)
    assert ["cut-off"] in [check(packets[start:], whole) for start in range(min(len(packets), 20))]


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("dtls13")])
def test_the_capture_misses_a_packet(name):
    packets, whole = first_connection(name)
    places = range(min(len(packets), 35))
    assert ["cut-off"] in [check(packets[:at] + packets[at + 1 :], whole) for at in places]


@pytest.mark.parametrize("name", NAMES)
def test_the_snap_length_cuts_packets(name):
    packets, whole = first_connection(name)
    for snap_B in (40, 54, 68, 96, 128, 200, 256, 512, 1024):
        check(packets, whole, snap_B=snap_B)
    reading = read_raw(as_pcap(packets, snap_B=96))
    assert reading.runs[0].status == "cut-off"
    assert "snap length" in reading.runs[0].note
    assert "snap length" in reading.warnings[0]


@pytest.mark.parametrize(
    "name", ["tls13-hybrid-ecdsa-client-side", "tls13-mldsa44-mutual-server-side"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_file_ends_inside_a_packet(name, pack):
    raw = pack(path_of(name).read_bytes())
    reading = read_raw(raw[: len(raw) * 3 // 5])
    assert reading.runs[0].status == "ok"
    assert "the file is cut off after packet" in reading.warnings[0]


def test_a_capture_without_handshakes_says_what_to_do():
    with pytest.raises(InputError, match=r"no TLS or DTLS handshake .* before the device connects"):
        runs_of(packets_in("tls12-ecdsa")[9:])


@pytest.mark.parametrize("name", NAMES)
def test_mangled_files_give_a_reading_or_a_clear_error(name):
    rng, raw, readings = random.Random(name), path_of(name).read_bytes()[:12_000], 0
    for _ in range(60):
        damaged = bytearray(raw)
        for _ in range(rng.choice((1, 3, 30))):
            at = int(rng.random() ** 2 * len(raw))
            damaged[at : at + rng.choice((1, 1, 1, 1, 0, 9))] = [rng.choice((0, 1, 22, 128, 255))]
        try:
            reading = read_raw(bytes(damaged))
        except InputError as error:
            assert error.remedy
            continue
        readings += 1
        json.dumps(describe(name, reading), allow_nan=False)
        assert all(run.status == "ok" or run.note for run in reading.runs)
    assert readings
