"""The sentences of ``calibrate``."""

from collections.abc import Callable, Mapping
from typing import Any

from ...analysis.calibration.draft import Draft
from ...analysis.observed import Note
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.formatting import counted, listed, number
from ...models.transports.types import Link
from ...planner.scenario import Scenario
from ...planner.scenario.tables.device import Device
from ..notices import sentence

WHAT_TO_GIVE = "Give a packet capture, logs, a benchmark, a linker map or a power trace."
_DESCRIBE_DEVICE = "name its core and clock_MHz under [device] in --scenario, or add its benchmark"
_DESCRIBE_LINK = "Add a packet capture, or give rtt_ms and the rates under [network] in --scenario."
_COVERS = 'If they run from sleep to sleep, set trace and covers = "report" under [energy].'
_GUESSES = {
    "credential": "the kind of credential",
    "kex": "the key exchange",
    "mutual": "whether the client has a certificate",
    "auth": "the server's key",
    "ca": "the server's CA",
    "intermediates": "the server's intermediate CAs",
    "client_auth": "the client's key",
    "client_ca": "the client's CA",
    "client_intermediates": "the client's intermediate CAs",
}


def _device(device: Device) -> str:
    return f"{device.preset} at {device.clock_MHz:g} MHz"


def _links(links: Mapping[str | None, Link]) -> str:
    return "; ".join(
        f"{name or 'the link'} {link.rtt_ms:g} ms and {link.down_kbps:g} kbit/s down"
        for name, link in links.items()
    )


def _hidden(guessed: Mapping[str, Any]) -> str:
    def shown(value: Any) -> Any:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return len(value) if isinstance(value, list) else value

    guesses = listed([f"{_GUESSES[key]} ({shown(value)})" for key, value in guessed.items()])
    return (
        "Encryption hides a part of the handshake, and a CA's key is never sent. So these are "
        f"guessed: {guesses}. Correct them under [today]."
    )


def _set_up(scenario: Scenario, links: Mapping[str | None, Link]) -> str:
    return (
        f"The fit assumes: device {_device(scenario.device)}, library "
        f"{scenario.handshake.library}, TCP stack {scenario.tcp.preset}; {_links(links)}. "
        "Change these with --scenario."
    )


def _unused_runs(failed: int, resumed: int, old: int) -> str:
    kinds = {"failed or cut off": failed, "resumed": resumed, "older than version 1.2": old}
    return f"Left out runs: {listed([f'{n:,} {kind}' for kind, n in kinds.items() if n])}."


def _left_out(label: str, reason: str | None) -> str:
    name_it = (
        "Name its protocol, kex and auth in campaign.toml, or under [handshake] in --scenario."
    )
    return f"Left out {label}{' measurements' * (label == 'unlabelled')}: {reason or name_it}"


def _fit(what: str, held_out: bool, median_error_pct: float, p90_error_pct: float) -> str:
    if not held_out:
        return f"It has {what} to go by, which is too little to test it on another combination."
    return (
        f"It predicts {what} with a median error of {median_error_pct:.1f}%, and "
        f"{p90_error_pct:.1f}% at the 90th percentile (held out of the fit)."
    )


def _too_slow(factor: float, device: Device, time_ms: float) -> str:
    return (
        f"handshakes of {number(time_ms)} ms would make the CPU {number(factor)} times slower than "
        f"{_device(device)}"
    )


_NOTES: Mapping[str, Callable[..., str]] = {
    "other-kinds": lambda label, runs, others: (
        f"The scenario describes the commonest handshake, {label} ({counted(runs, 'run')}). "
        f"The other {counted(others, 'run')} only help to measure the link."
    ),
    "hidden": _hidden,
    "hidden-sizes": "The certificates' sizes do not show, so they are guessed.".format,
    "unknown-kex": "The catalogue lacks {kex}, so the hello messages' sizes are not fitted.".format,
    "not-today": "The capture is not of your [today], which therefore stays as it is.".format,
    "hello-retry": lambda count: (
        f"In {counted(count, 'run')} the server refused the first key share (HelloRetryRequest). "
        "That costs a round trip, which the model leaves out."
    ),
    "large-hello": (
        "{key} is {size_B:,} B, perhaps for a second key share or a list of CAs. Every prediction "
        "includes it: lower it if your next firmware will not send that."
    ).format,
    "several-paths": (
        "The RTTs differ by more than a factor of 2. If the capture holds several devices or "
        "links, filter it to one."
    ).format,
    "no-rtt": "The packets do not show the RTT, so the scenario's is kept.".format,
    "rough-rate": "{key} comes from short packets, so its range is wide.".format,
    "rate-from-time": lambda keys: (
        f"The packets' spacing does not show {listed(keys)}, so the handshake's time gives "
        + ("it." if len(keys) == 1 else "one rate for both.")
    ),
    "no-rate": lambda key, kbps: (
        f"The capture does not show {key}, so {number(kbps)} is a guess. Capture at the other end "
        "too, or capture a handshake with several kB each way."
    ),
    "retransmissions": lambda count, runs: (
        f"{count:,} of {counted(runs, 'run')} had retransmissions. A capture cannot tell loss "
        "from an early timer, so network.loss_pct is not fitted."
    ),
    "poor-coverage": "radio.coverage_level may keep the link slower than measured.".format,
    "no-radio": "A capture does not show the radio. For energy, name network.preset.".format,
    "computer": (
        "The captured device looks like a computer, so x86 is guessed. If your product differs, "
        "name it under [device] and check [tcp]."
    ).format,
    "not-the-device": (
        "The captured end is much faster than {device}, so it is taken for a computer. The link "
        "still holds, but [tcp] and the sizes are that computer's: check them against your device."
    ).format,
    "speed-from-pause": lambda think_ms: (
        f"device.cycle_factor comes from the device's pause of {number(think_ms)} ms before it "
        "answers. Other algorithms may differ: add a benchmark."
    ),
    "untimed": "An algorithm's time is unknown, so the captured times are not used.".format,
    "slower-than-capture": f"The device may be faster than its preset: {_DESCRIBE_DEVICE}.".format,
    "faster-than-capture": (
        "Some of the captured time is unexplained: a slow device or server, or a radio that must "
        "wake. Predicted times may be too short. Add the device's logs or its benchmark."
    ).format,
    "unusable-value": "{key} cannot be {value}, so the scenario's value is kept.".format,
    "unused-runs": _unused_runs,
    "left-out": _left_out,
    "no-times": "The logs hold no time. Counted cycles need clock_MHz in campaign.toml.".format,
    "no-cycles": lambda names: (
        f"Left out the times of {' '.join(names)}: Give the algorithms' cycles under "
        "[algorithms.NAME] in --scenario."
    ),
    "set-up": _set_up,
    "cpu-hidden": (
        "The CPU is not fitted, because it takes too little of these times. Measure on a fast "
        "link, log crypto_ms, or add a benchmark."
    ).format,
    "link-assumed": f"An error in the assumed link goes into the CPU. {_DESCRIBE_LINK}".format,
    "poor-fit": "The fit is poor. Check the RTT, the rates and the TCP window.".format,
    "poor-size-fit": lambda what, error_pct: (
        f"The {what} is still up to {error_pct:.0f}% off. Check handshake.library and "
        "implementation, and trust `pqbudget check` over the prediction."
    ),
    "stack-alone": "A stack without the heap does not give the RAM. Log peak_mem too.".format,
    "no-memory-model": "{key} leaves out combinations whose memory is unknown.".format,
    "no-tls-share": (
        "{file} does not show TLS's share of the flash. Give a map, or name it under [groups]."
    ).format,
    "no-voltage": "The trace has no voltage, so the battery's {voltage_V:g} V is used.".format,
    "events-are-handshakes": (
        f"The traced events count as handshakes, and waking the radio is added. {_COVERS}"
    ).format,
    "fixed-energy": (
        "The measured energy of a {covers} holds for every combination, and `plan` ignores it. To "
        "scale it by combination, name the traced one and network.preset in --scenario."
    ).format,
    "several-energies": "The traces are not used. Name network.preset, or give one trace.".format,
    "benchmarks": lambda warnings: " ".join(map(sentence, warnings)),
    "unusable-benchmark": "The benchmark is not used: {reason}".format,
    "several-benchmarks": (
        "A scenario names one benchmark file, outside any archive. To use all {count}, ingest them "
        "and give --campaign."
    ).format,
    "made-up": "Left out the {grade} data.".format,
    "emulated": "The data is emulated, so the values describe no real board.".format,
    "captured-time": lambda time_ms, error_pct, place: (
        f"At the {place}, the captured handshake took {number(time_ms)} ms, and the model is "
        f"{abs(error_pct):.1f}% off."
    ),
    "captured-time-used": lambda time_ms, error_pct, place: (
        f"At the {place}, the captured handshake took {number(time_ms)} ms. A rate is fitted to "
        "that time, so it does not test the model."
    ),
    "logged-times": lambda max_error_pct, n, **errors: _fit(counted(n, "handshake time"), **errors),
    "logged-sizes": lambda what, max_error_pct, n, **errors: _fit(
        f"the {what} of {counted(n, 'combination')}", **errors
    ),
    "scaled-currents": lambda factor, covers, n: (
        f"A {covers} took {number(factor)} times the modelled energy, so the currents are scaled "
        f"by that ({counted(n, 'combination')}, not held out)."
    ),
}

_REFUSALS: Mapping[str, Callable[..., tuple[str, str]]] = {
    "too-slow-on-known-link": lambda factor, device, links, time_ms: (
        _too_slow(factor, device, time_ms),
        f"The likely cause is a link that was slower in these runs than given ({_links(links)}), "
        f"or a radio that must wake. If the device is that slow, {_DESCRIBE_DEVICE}.",
    ),
    "too-slow": lambda factor, device, links, time_ms: (
        _too_slow(factor, device, time_ms),
        f"The likely cause is a link that is slower than assumed ({_links(links)}). "
        f"{_DESCRIBE_LINK} If the device is that slow, {_DESCRIBE_DEVICE}.",
    ),
    "too-fast": lambda factor, device, links, time_ms: (
        f"handshakes of {number(time_ms)} ms leave almost no time for the CPU of {_device(device)}",
        f"The likely cause is a link that is faster than assumed ({_links(links)}), or resumed "
        f"handshakes. {_DESCRIBE_LINK} If the device is faster, {_DESCRIBE_DEVICE}.",
    ),
    "no-fit": lambda factor, device, links, time_ms, error_pct: (
        f"no CPU explains these times, and the best fit is {error_pct:.0f}% off",
        f"The likely cause is a link that differs from the assumed one ({_links(links)}), or an "
        f"accelerator. {_DESCRIBE_LINK} For an accelerator, add a benchmark.",
    ),
    "crypto-time": lambda factor, device, links, time_ms: (
        f"the logged operations take {number(factor)} times as long as on {_device(device)}",
        f"The likely cause is a wrong unit or device. Check the logs, and {_DESCRIBE_DEVICE}.",
    ),
    "think-time": lambda think_ms, factor, device: (
        f"the device's pause of {number(think_ms)} ms would make its CPU time {number(factor)} "
        f"times that of {_device(device)}",
        f"The likely cause is another device, or one that waits for something: {_DESCRIBE_DEVICE}.",
    ),
    "too-many-bytes": lambda overhead_B: (
        f"the logged traffic would need {overhead_B:,.0f} B more in each certificate",
        "The likely cause is a longer chain, a client certificate or application data in the "
        "count. Give intermediates, mutual or server_chain_B under [handshake] in --scenario.",
    ),
    "too-few-bytes": lambda: (
        "the logged traffic is less than the keys and signatures alone",
        "The likely cause is a wrong label, or resumed handshakes. Check kex, auth and ca.",
    ),
    "too-much-memory": lambda what, base_B: (
        f"the library would take {base_B / 1024:,.0f} KiB of {what} without any algorithm",
        "The likely cause is that the application's memory is counted too. Measure only TLS.",
    ),
    "no-energy": lambda energy_mJ: (
        f"the measured events hold {energy_mJ:.3g} mJ",
        "The likely cause is the probe's polarity. Turn it round.",
    ),
    "energy": lambda factor, covers, radio: (
        f"a traced event takes {number(factor)} times the modelled energy of a {covers}",
        f"The likely cause is another radio than {radio.preset}, or events that are no {covers}s. "
        + _COVERS,
    ),
}


def sentence_of(note: Note) -> str:
    """A note of a calibration, in words."""
    return _NOTES[note.kind](**note.facts)


def refusal_of(note: Note) -> tuple[str, str]:
    """The problem and the remedy of an implausible fit."""
    problem, remedy = _REFUSALS[note.kind](**note.facts)
    return f"the fit is refused as implausible: {problem}", remedy


def rejection_of(error: InputError) -> str:
    """Of a file that could not be read."""
    return f"Left out a file: {error}"


def verdict_of(draft: Draft) -> str:
    """What the scenario now holds, and how well it matches."""
    guessed = sum(one.evidence is Grade.ASSUMED for one in draft.findings.values())
    found = counted(len(draft.findings) - guessed, "value")
    first = f"The scenario takes {found} from your measurements"
    first += f", and guesses {guessed} more." if guessed else "."
    return " ".join([first, *map(sentence_of, draft.results)])
