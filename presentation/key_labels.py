"""What people call a scenario's tables, keys and values. A key with a label has a form field."""

import re
from collections import Counter

from ..planner.scenario import Key, scenario_keys

TABLE_LABELS = {
    "budget": "Limits",
    "today": "What you ship today",
    "handshake": "New handshake",
    "device": "Device",
    "network": "Network",
    "usage": "Usage",
    "battery": "Battery",
    "radio": "Radio",
    "tcp": "TCP",
    "dtls": "DTLS",
    "energy": "Measured energy",
    "library": "Library",
}
PART_LABELS = {
    "protocol": "Protocol",
    "credential": "Credential",
    "kex": "Key exchange",
    "auth": "Server key",
    "ca": "CA",
    "client_auth": "Client key",
    "client_ca": "Client CA",
    "implementation": "Code",
}
_HANDSHAKE = {
    "library": "TLS library",
    "mutual": "Mutual authentication",
    **PART_LABELS,
    "intermediates": "Intermediate CAs",
    "client_intermediates": "Client's intermediate CAs",
    "server_chain_B": "Server's chain sizes",
    "client_chain_B": "Client's chain sizes",
    "root_sent": "Root is sent",
    "cached": "Chain is cached",
    "psk_identity_B": "PSK identity",
    "tag_B": "Cipher's tag",
    "ticket_lifetime_s": "Ticket lifetime",
}
_LABELS = {
    "budget": {
        "ram_KiB": "RAM for TLS",
        "flash_KiB": "Flash for TLS",
        "handshake_s": "Handshake, p95",
        "battery_years": "Battery life",
        "data_MB": "Data plan",
        "min_level": "Lowest NIST level",
        "policy": "Policy",
        "post_quantum": "Post-quantum parts",
    },
    "today": {name: f"{label} today" for name, label in _HANDSHAKE.items()},
    "handshake": _HANDSHAKE,
    "device": {"preset": "Device", "core": "Core", "clock_MHz": "Clock", "role": "Role"},
    "network": {
        "preset": "Network",
        "rtt_ms": "Round trip",
        "loss_pct": "Loss each way",
        "down_kbps": "Rate down",
        "up_kbps": "Rate up",
        "nat_timeout_s": "NAT time-out",
    },
    "usage": {
        "reports_per_day": "Reports per day",
        "years": "Service life",
        "payload_B": "Payload",
        "reply_B": "Reply",
        "session": "Session",
        "application": "Application protocol",
        "reconnects_per_day": "Reconnects per day",
        "keep_alive_s": "Keep-alive",
        "full_handshake_every": "One handshake in N is full",
        "price_per_MB": "Price per MB",
    },
    "battery": {
        "preset": "Cell",
        "cells": "Cells in parallel",
        "usable_pct": "Usable capacity",
        "self_discharge_pct_per_year": "Self-discharge per year",
    },
    "radio": {
        "sleep": "Sleep mode",
        "release_assistance": "Release assistance",
        "coverage_level": "Coverage level",
        "tx_dBm": "Transmit power",
    },
    "tcp": {
        "preset": "TCP stack",
        "mss_B": "Segment size",
        "receive_window_B": "Receive window",
        "server_initial_window_segments": "Server's initial congestion window",
        "initial_rto_ms": "TCP's initial RTO",
    },
    "dtls": {
        "connection_id_B": "Connection ID",
        "cookie": "Cookie exchange",
        "max_datagram_B": "Largest datagram",
        "initial_rto_ms": "DTLS's initial RTO",
    },
    "energy": {"handshake_mJ": "Measured handshake", "report_mJ": "Measured report"},
}
_VALUE_LABELS = {
    "true": "yes",
    "false": "no",
    "x509": "X.509 certificates",
    "raw-key": "Raw public keys",
    "psk": "Pre-shared key",
    "psm": "PSM",
    "edrx": "eDRX",
    "mqtt": "MQTT",
    "coap": "CoAP",
    "per-report": "One for each report",
    "kept": "Kept open",
    "all": "Key exchange and signatures",
    "key-exchange": "Key exchange only",
    "secure": "Nothing broken or withdrawn (secure)",
    "nist": "Final standards only (nist)",
    "cnsa2": "CNSA 2.0 (cnsa2)",
    "bsi": "BSI TR-02102-1 (bsi)",
    "any": "Every algorithm (any)",
}
_FIELD_WORDS = {
    "total_p95_ms": "the handshake time",
    "ready_ms": "the time to send",
    "crypto_ms": "the crypto time",
    "ram_B": "RAM",
    "flash_B": "flash",
}

_KEYS = {key.path: key for key in scenario_keys()}
LABELS = {
    path: label
    for table, labels in _LABELS.items()
    for name, label in labels.items()
    if (path := f"{table}.{name}") in _KEYS
}
"""By path, in the order of the form."""
_NAMES = Counter(key.name for key in _KEYS.values() if key.table != "today")
_SETTINGS = {
    key.name: label
    for path, label in LABELS.items()
    if (key := _KEYS[path]).table != "today" and _NAMES[key.name] == 1
}
# A bare word is a key only if it holds an underscore, or is given a value.
_SPELLINGS = {name: label for name, label in _SETTINGS.items() if "_" in name} | LABELS
_KEY_OR_TABLE = re.compile(r'(?<![\w.])([a-z]\w*(?:\.\w+)?)( = "?[\w.-]*\w"?)?|\[(\w+)\]')


def label_of(key: Key) -> str:
    """A key's label, with its unit. A rare key goes by its name in the file."""
    if key.path not in LABELS:
        return key.path
    return f"{LABELS[key.path]} ({key.unit})" if key.unit else LABELS[key.path]


def value_label(value: str) -> str:
    """One of a key's choices, for people."""
    return _VALUE_LABELS.get(value, value)


def with_labels(text: str) -> str:
    """``text`` with the labels of the keys and tables that it names."""

    def labelled(match: re.Match[str]) -> str:
        name, setting, table = match.groups(default="")
        label = TABLE_LABELS.get(table) or _SPELLINGS.get(name)
        if setting:
            label = label or _SETTINGS.get(name)
            setting = " = " + value_label(setting[3:].strip('"'))
        return f"“{label}”{setting}" if label else _FIELD_WORDS.get(match[0], match[0])

    return _KEY_OR_TABLE.sub(labelled, text)
