"""Tells apart the links of captures that name no network, so that each gets its own mean."""

from typing import Any

from ...data.store import Store

CAPTURE_FILES = "SELECT file_id FROM files WHERE campaign = $1 AND format IN ('pcap', 'pcapng')"

_SAME_RTT_FACTOR, _SAME_RTT_MS, _SAME_RATE_FACTOR = 1.3, 5, 2
_RATES = ("down_kbps", "up_kbps")
_CAPTURES = f"{CAPTURE_FILES} AND network IS NULL"
_MEDIANS = f"""
    SELECT file_id, list(DISTINCT concat_ws(' ', protocol, kex)) AS handshakes,
        {", ".join(f"median(value) FILTER (metric = '{m}') AS {m}" for m in ("rtt_ms", *_RATES))}
    FROM measurements WHERE campaign = ? AND list_contains(?, file_id)
    GROUP BY file_id HAVING rtt_ms IS NOT NULL ORDER BY rtt_ms, file_id
"""


def captured_links(store: Store, campaign: str) -> dict[int, str]:
    """A name for each capture's link, by ``file_id``. Empty unless a mean would mix two links."""
    captures = [row["file_id"] for row in store.rows(_CAPTURES, [campaign])]
    links: list[list[dict[str, Any]]] = []
    for file in store.rows(_MEDIANS, [campaign, captures]) if len(captures) > 1 else ():
        if link := next((link for link in links if _is_alike(link[0], file)), None):
            link.append(file)
        else:
            links.append([file])
    handshakes = [{name for file in link for name in file["handshakes"]} for link in links]
    if sum(map(len, handshakes)) == len(set().union(*handshakes)):
        return {}
    return {file["file_id"]: _name(link[0]) for link in links for file in link}


def linked_rows(store: Store, campaign: str, sql: str, params: list[Any]) -> list[dict[str, Any]]:
    """Runs ``sql``, in whose ``runs`` and ``measurements`` those names stand for the network."""
    links = captured_links(store, campaign)
    cases = " ".join(f"WHEN {file_id} THEN '{name}'" for file_id, name in links.items())
    named = f"SELECT * REPLACE (CASE file_id {cases} ELSE network END AS network) FROM"
    prefix = f"WITH runs AS ({named} runs), measurements AS ({named} measurements) "
    return store.rows(prefix + sql if links else sql, params)


def _is_alike(quicker: dict[str, Any], other: dict[str, Any]) -> bool:
    rates = [sorted((quicker[key], other[key])) for key in _RATES if quicker[key] and other[key]]
    return other["rtt_ms"] <= quicker["rtt_ms"] * _SAME_RTT_FACTOR + _SAME_RTT_MS and all(
        high <= low * _SAME_RATE_FACTOR for low, high in rates
    )


def _name(file: dict[str, Any]) -> str:
    rtt_ms, *rates_kbps = (float(f"{file[key] or 0:.2g}") for key in ("rtt_ms", *_RATES))
    rates = "/".join(f"{rate:.0f}" if rate else "?" for rate in rates_kbps)
    return f"RTT {rtt_ms:g} ms" + f", {rates} kbit/s" * any(rates_kbps)
