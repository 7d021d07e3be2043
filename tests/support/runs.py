"""Small synthetic campaigns whose every value a test chooses."""

from pqbudget import ingest_paths
from support.campaigns import log_text

BROADBAND = "kemtls/1mbit_13msdelay/kyber512_falcon512_lightsaber"
NB_IOT = "kemtls/46kbit_1500msdelay/kyber512_falcon512_lightsaber"
SYNTHETIC = 'evidence = "synthetic"\n'


def run_text(cycles, verdict="y", **metrics):
    """One saved run that took ``cycles``, a million of them in public-key operations."""
    usual = {"cycles_wc_pq_make_keypair": 400_000, "cycles_wc_pq_kem_dec": 600_000}
    usual |= {"bytes_send": 1000, "bytes_received": 3000, "peak_mem": 10_000}
    values = usual | {"cycles_connect": cycles} | metrics
    return log_text({k: v for k, v in values.items() if v is not None}, verdict=verdict)


def numbered(texts, stem=BROADBAND):
    """Files in the harness's layout, one for each text or count of cycles."""
    return {
        f"{stem}_{run}.txt": text if isinstance(text, str) else run_text(text)
        for run, text in enumerate(texts, 1)
    }


def write_files(folder, files, manifest=SYNTHETIC):
    for name, text in ({"campaign.toml": manifest} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def ingest_files(folder, files, manifest=SYNTHETIC):
    """Write and ingest ``files`` as the campaign named after ``folder``, and return that name."""
    summary = ingest_paths([write_files(folder, files, manifest)], campaign=folder.name)
    assert not summary.rejected
    return folder.name


def gnu_map(text, bss=()):
    """A GNU ld map from (symbol, size in bytes, object) triples."""
    lines = [
        "Memory Configuration\n",
        "Name             Origin             Length             Attributes",
        "FLASH            0x08000000         0x00100000         xr",
        "RAM              0x20000000         0x00020000         xrw",
        "*default*        0x00000000         0xffffffff\n",
        "Linker script and memory map\n",
    ]
    for section, address, entries in ((".text", 0x08000000, text), (".bss", 0x20000000, bss)):
        lines.append(f"{section:16}{address:#010x} {sum(entry[1] for entry in entries):#10x}")
        for symbol, size_B, origin in entries:
            lines += [f" {section}.{symbol}", f"{'':16}{address:#010x} {size_B:#10x} {origin}"]
            lines.append(f"{'':16}{address:#010x}{'':16}{symbol}")
            address += size_B
        lines.append("")
    return "\n".join(lines) + "OUTPUT(firmware.elf elf32-littlearm)\n"
