"""Captures of different links in one campaign are not averaged together."""

import pytest
from support.captures import as_pcap, packets_in

from pqbudget import ingest_paths
from pqbudget.analysis.tables import campaign_tables
from pqbudget.analysis.tables.trace import runs_behind


@pytest.mark.parametrize(("stretches", "runs"), [((1, 1.02), [6]), ((1, 1.02, 4), [6, 3])])
def test_each_link_has_its_own_mean(tmp_path, own_store, stretches, runs):
    packets = packets_in("tls13-hybrid-ecdsa-client-side")
    (folder := tmp_path / "field").mkdir()
    for stretch in stretches:
        slower = [(1000 + (time_s - packets[0][0]) * stretch, raw) for time_s, raw in packets]
        (folder / f"{stretch}.pcap").write_bytes(as_pcap(slower))
    ingest_paths(folder, own_store)
    rows = sorted(campaign_tables("field", own_store).rows, key=lambda row: row["handshake_ms"])
    assert [row["runs"] for row in rows] == runs
    assert [len(runs_behind(row, store=own_store)) for row in rows] == runs
    assert not any(row["outlier_runs"] for row in rows)
    if len(rows) > 1:
        assert rows[1]["handshake_ms"] == pytest.approx(4 * rows[0]["handshake_ms"], rel=0.02)
        assert rows[0]["network"].startswith("RTT 3")
