"""From a cell's metrics to the values of the paper's tables."""

from collections.abc import Sequence

from ...data.evidence import Grade
from ...data.store import Campaign
from ..statistics import Sample, total
from .builds import SizeFile
from .cells import CA_LINES, CODE_LINES, OPERATION_CYCLES, TIME_CYCLES, TIME_MS, Cell, Quantity

TRAFFIC = (("bytes_send", "bytes_received"), ("up_B", "down_B"), ("traffic_B",))
_INSTRUCTIONS = ("instructions_handshake", "handshake_instructions")
HEAP = ("peak_mem", "peak_heap_B", "heap_B")
STACK = ("peak_stack", "peak_stack_B", "stack_B")


def derive(cell: Cell, campaign: Campaign, size_file: SizeFile | None) -> dict[str, Quantity]:
    """Every value of one row, by its column."""
    return (
        _code_sizes(cell, campaign, size_file)
        | {"peak_memory_B": _memory(cell, campaign), "traffic_B": _traffic(cell)}
        | _times(cell, campaign)
        | {"crypto_pct": _crypto_share(cell), "peak_heap_B": _first(cell, HEAP)}
    )


def _exact(value: float) -> Sample:
    return Sample(1, value, 0.0)


def _sum(cell: Cell, names: Sequence[str]) -> Quantity:
    sample = total([cell.metrics[name] for name in names])
    return Quantity(sample, " + ".join(f"mean {name}" for name in names), tuple(names))


def _first(cell: Cell, names: Sequence[str]) -> Quantity:
    present = [name for name in names if name in cell.metrics]
    return _sum(cell, present[:1]) if present else _missing(cell, names[0])


def _missing(cell: Cell, what: str) -> Quantity:
    return Quantity(None, f"no good run has {what}" if cell.good_runs else "no run succeeded")


def _share(part: Quantity, whole: float | None, of: str, metrics: Sequence[str] = ()) -> Quantity:
    if part.value is None:
        return part
    if not whole or whole < 0:
        return Quantity(None, f"{of} is unknown")
    names = tuple(dict.fromkeys((*part.metrics, *metrics)))
    share = _exact(100 * part.value / whole)
    return Quantity(share, f"({part.how}) / {of}", names, part.size_group)


def _times(cell: Cell, campaign: Campaign) -> dict[str, Quantity]:
    cycles, instructions = _first(cell, TIME_CYCLES), _first(cell, _INSTRUCTIONS)
    if cell.time_metric in TIME_MS or cycles.sample is None:
        ms = _first(cell, TIME_MS) if cell.time_metric else _missing(cell, "a handshake time")
    elif campaign.clock_MHz:
        sample = cycles.sample.scaled(1 / (campaign.clock_MHz * 1000))
        ms = Quantity(sample, f"{cycles.how} / {campaign.clock_MHz:g} MHz", cycles.metrics)
    else:
        ms = Quantity(None, "campaign.toml gives no clock_MHz")
    if campaign.evidence is Grade.EMULATED:
        if instructions.sample is None and cycles.sample is not None:
            instructions = cycles
        cycles = Quantity(None, "an emulator counts instructions, not cycles")
    return {"handshake_cycles": cycles, "handshake_ms": ms, "handshake_instructions": instructions}


def _crypto_share(cell: Cell) -> Quantity:
    # Instructions leave out the wait for the network, so their share is not a share of time.
    for parts, wholes in (
        (cell.operations, TIME_CYCLES),
        (["crypto_cycles"], TIME_CYCLES),
        (["crypto_ms"], TIME_MS),
    ):
        whole = _first(cell, wholes)
        if parts and parts[0] in cell.metrics and whole.sample:
            return _share(_sum(cell, parts), whole.value, whole.how, whole.metrics)
    if "crypto_pct" in cell.metrics:
        return _sum(cell, ["crypto_pct"])
    what = f"{OPERATION_CYCLES}* with cycles_connect, or crypto_ms with handshake_ms"
    return _missing(cell, what)


def _traffic(cell: Cell) -> Quantity:
    for names in TRAFFIC:
        if all(name in cell.metrics for name in names):
            return _sum(cell, names)
    return _missing(cell, "both bytes_send and bytes_received")


def _memory(cell: Cell, campaign: Campaign) -> Quantity:
    if "peak_memory_B" in cell.metrics:
        return _sum(cell, ["peak_memory_B"])
    heap, stack = _first(cell, HEAP), _first(cell, STACK)
    if heap.sample and stack.sample:
        return _sum(cell, heap.metrics + stack.metrics)
    _, kex, auth, client_auth, ca, _ = cell.combination
    algorithms = list(dict.fromkeys(filter(None, (kex, auth, client_auth, ca))))
    constants = campaign.constants
    key_B = sum(constants.stored_key_B.get(name, 0) for name in algorithms)
    if heap.sample is None and not (key_B and cell.good_runs):
        return heap
    if stack.sample is None:
        unknown = [name for name in algorithms if name not in constants.stack_B]
        if unknown or not algorithms:
            whose = f" for {', '.join(unknown)}" if unknown else ""
            return Quantity(None, f"no run has peak_stack, and campaign.toml no stack_B{whose}")
        stack_B = max(constants.stack_B[name] for name in algorithms)
        stack = Quantity(_exact(stack_B), f"{stack_B:,} B of stack (a constant)")
    key = Quantity(_exact(key_B) if key_B else None, f"{key_B:,} B of stored key (a constant)")
    parts = [part for part in (heap, stack, key) if part.sample]
    how = " + ".join(part.how for part in parts) + ("" if heap.sample else "; no heap was recorded")
    measured = heap.sample or stack.sample or _exact(0)
    sample = Sample(measured.n, sum(part.value or 0 for part in parts), measured.sd)
    return Quantity(sample, how, heap.metrics + stack.metrics)


def _size_line(cell: Cell, *names: str) -> Quantity:
    for name in names:
        if name in cell.sizes:
            return Quantity(_exact(cell.sizes[name][1]), name, (name,))
    return Quantity(None, f"no run has {names[0]}, and no size file belongs to this combination")


def _from_size_file(file: SizeFile, group: str) -> Quantity:
    if group not in file.flash_B_of_group:
        return Quantity(None, f"nothing in its size file falls in the group {group}")
    size_B = file.flash_B_of_group[group]
    return Quantity(_exact(size_B), f"the group {group} of {file.file}", (), (file.file_id, group))


def _code_sizes(cell: Cell, campaign: Campaign, file: SizeFile | None) -> dict[str, Quantity]:
    text = _size_line(cell, "elf_text_size")
    code = _size_line(cell, *CODE_LINES)
    certificate = _size_line(cell, *CA_LINES)
    if file and certificate.value is None:
        certificate = _from_size_file(file, "certificates")
    whole_B, whole = text.value, text.how if text.value else "the size of the whole image"
    behind = text.metrics
    if code.value is None and text.value is not None:
        code = _code_above_base(cell, campaign, text, certificate)
        library_B = campaign.constants.library_B
        if code.value is not None and library_B:
            whole_B = library_B + code.value + (certificate.value or 0)
            whole, behind = f"({library_B:,} + PQC code + CA certificate)", code.metrics
    if file and code.value is None:
        code = _from_size_file(file, "post-quantum")
    if file and (whole_B is None or code.size_group):
        whole_B, whole, behind = file.flash_B, f"the flash of {file.file}", ()
    return {
        "pqc_code_B": code,
        "pqc_code_pct": _share(code, whole_B, whole, behind),
        "ca_cert_B": certificate,
        "ca_cert_pct": _share(certificate, whole_B, whole, behind),
    }


def _code_above_base(
    cell: Cell, campaign: Campaign, text: Quantity, certificate: Quantity
) -> Quantity:
    base_B = campaign.constants.base_text_B.get(cell.combination.protocol or "")
    if base_B is None:
        return Quantity(None, "campaign.toml gives no base_text_B for this protocol")
    if text.value is None or certificate.value is None:
        return certificate
    code_B = text.value - base_B - certificate.value
    if code_B < 0:
        return Quantity(None, "elf_text_size is below base_text_B: set your own in campaign.toml")
    how = f"{text.how} − {base_B:,} − {certificate.how}"
    return Quantity(_exact(code_B), how, text.metrics + certificate.metrics)
