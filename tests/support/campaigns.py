"""Writes synthetic campaigns in the harness's layouts: random draws around the published means."""

import random
from pathlib import Path

from pqbudget.data.campaign import HARNESS_CONSTANTS
from pqbudget.data.combination import protocol_name
from pqbudget.data.published import published_rows

NETWORK_FOLDERS = {
    "bb": "1mbit_13msdelay",
    "ltem": "1mbit_60msdelay",
    "nbiot": "46kbit_1500msdelay",
}
OPERATIONS = {
    "kemtls": ("make_keypair", "kem_dec", "verify_hash", "kem_encapsulate"),
    "pqtls": ("make_keypair", "kem_dec", "verify_hash_0", "verify_hash_1"),
}


def write_campaign(
    folder, runs=3, seed=1, combinations=None, layout="per-network", form="saved", slowdown=1.0
):
    """Write ``runs`` runs of the paper's first ``combinations`` (default: all 39) to ``folder``.

    The same seed draws the same values in either layout and form.
    """
    folder, draw = Path(folder), random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "campaign.toml").write_text('evidence = "synthetic"\n')
    for row in published_rows("gonzalez2022-handshakes")[:combinations]:
        roles = ("kex", "ca", "auth") if row["protocol"] == "kemtls" else ("ca", "auth", "kex")
        stem = "_".join(row[role] for role in roles)
        parent = folder / row["protocol"]
        for network in [""] if layout == "merged" else NETWORK_FOLDERS.values():
            (parent / network).mkdir(parents=True, exist_ok=True)
        for run in range(1, runs + 1):
            name, common = f"{stem}_{run}.txt", _common_metrics(row, draw)
            sizes = _sizes(row) if run == 1 else {}
            cycles = {
                network: round(row[f"{key}_Mcycles"] * 1e6 * slowdown * draw.uniform(0.97, 1.03))
                for key, network in NETWORK_FOLDERS.items()
            }
            if layout == "merged":
                timed = {f"cycles_connect_{network}": value for network, value in cycles.items()}
                (parent / name).write_text(log_text(sizes | common | timed, form))
                continue
            for network, value in cycles.items():
                metrics = sizes | common | {"cycles_connect": value}
                (parent / network / name).write_text(log_text(metrics, form))
                sizes = {}
    return folder


def log_text(metrics, form="saved", verdict="y"):
    """One run, as the harness saves it or as it comes off the ``serial`` port."""
    if form == "saved":
        lines = [f"{name},{value}" for name, value in metrics.items()]
        return "\n".join([*lines, f"CMD_finish_success,{verdict}", ""])
    lines = [f"[benchmark]{name}:{value}" for name, value in metrics.items()]
    return "\n".join(["connecting", *lines, f"[benchmark_cmd]finish_success:{verdict}", ""])


def _common_metrics(row, draw):
    operation_cycles = row["bb_Mcycles"] * 1e6 * row["bb_crypto_pct"] / 100 / 4
    metrics = {
        f"cycles_wc_pq_{operation}": round(operation_cycles * draw.uniform(0.995, 1.005))
        for operation in OPERATIONS[row["protocol"]]
    }
    traffic_B = round(row["traffic_kB"] * 1000)
    metrics |= {"bytes_send": 1100, "bytes_received": traffic_B - 1100 + draw.randint(-4, 4)}
    if not row["ca"].startswith("rainbow"):
        metrics["peak_mem"] = 8000 + traffic_B + draw.randint(0, 48)
    return metrics


def _sizes(row):
    code_B, certificate_B = round(row["pqc_code_kB"] * 1000), round(row["ca_cert_kB"] * 1000)
    base_B = HARNESS_CONSTANTS.base_text_B[protocol_name(row["protocol"])]
    return {
        "rom_size_wolfssl": HARNESS_CONSTANTS.library_B + code_B // 2 + certificate_B,
        "rom_size_PQM4": code_B // 2,
        "rom_size_ca_cert": certificate_B,
        "elf_text_size": base_B + code_B + certificate_B,
    }
