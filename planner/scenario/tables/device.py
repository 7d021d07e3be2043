"""``[device]`` and ``[library]``: the hardware, and the TLS code that runs on it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any

from ....data.algorithms import bundled_timings
from ....data.algorithms.cores import CORES, find_core
from ....data.algorithms.libraries import CODES, benchmarks
from ....data.errors import InputError, suggest
from ..keys import Known, Problem, Table, key


@dataclass(frozen=True, eq=False)
class Device(Table):
    """``[device]``: the constrained end. Its peer is an x86 machine on Linux."""

    preset_kind = "devices"

    preset: str = key("nrf9160", "Device preset.")
    role: str = key("client", "The device's end.", choices=("client", "server"))
    speedup: Mapping[str, float] = key({}, "Accelerator gain, by algorithm.", above=0, maximum=1e9)
    core: str = key(
        "Cortex-M4",
        "Processor. Without preset, it selects one, as in M0+, M4, M33, M7, Xtensa or RV32.",
    )
    dsp: bool = key(True, "False for a Cortex-M33 without the DSP extension.")
    clock_MHz: float = key(
        64.0,
        "Processor clock. It scales the preset's CPU times and current.",
        minimum=0.01,
        maximum=100_000,
    )
    cycle_factor: float = key(1.0, "Device cycles per Cortex-M4 cycle.", above=0, maximum=1e4)
    handshake_overhead_ms: float = key(0.0, "CPU time beyond algorithms and bytes.", maximum=1e7)
    byte_us: float = key(
        0.0, "CPU time to hash, encrypt and copy a TLS byte, in the usual build.", maximum=1e5
    )
    packet_ms: float = key(0.0, "The TCP stack's CPU time per packet.", maximum=1e5)
    timings: str | None = key(None, "Bundled board timings, which override the catalogue.")
    timings_clock_MHz: float | None = key(
        None, "Clock of the bundled timings. Default: clock_MHz.", minimum=0.01, maximum=100_000
    )
    timings_file: str | None = key(None, "Your pqm4 or wolfSSL benchmark output.", names_file=True)
    timings_campaign: str | None = key(None, "An ingested campaign of benchmarks.")
    flash_KiB: float | None = key(None, "Total flash.", above=0)
    ram_KiB: float | None = key(None, "Total RAM.", above=0)
    active_mA: float | None = key(None, "Current while computing.", maximum=1e6)
    sleep_uA: float | None = key(None, "Current while asleep.", maximum=1e9)
    supply_V: float | None = key(None, "Voltage for those currents.", above=0, maximum=1000)
    tcp_preset: str = key("lwip", "Default preset of [tcp].")
    sdk: str = key(
        "",
        "The maker's SDK, whose defaults are the usual [build].",
        choices=("", "esp-idf", "nrf-connect"),
    )

    @staticmethod
    def default_preset(earlier: Any) -> str | None:
        written = earlier.given.get("device", {}).get("core")
        if written is None:
            return None
        core = find_core(str(written.get("value") if isinstance(written, Mapping) else written))
        return core.preset if core else "cortex-m4"

    @staticmethod
    def spelt(name: str, typed: Mapping[str, Any], known: Known) -> Any:
        if name != "core":
            return typed[name]
        if core := find_core(spelling := typed[name]):
            return core.name
        names = {one.name.casefold(): one.name for one in CORES}
        near = get_close_matches(spelling.casefold(), names, n=1, cutoff=0.75)
        if near and not re.fullmatch(r"(arm )?cortex.?[ar]\d+\w?", spelling.casefold()):
            raise InputError(f"unknown core {spelling[:80]!r}", f"Did you mean {names[near[0]]}?")
        return spelling

    def problems(self, known: Known) -> Iterator[Problem]:
        if self.timings_file is not None and self.timings_campaign is not None:
            yield "timings_campaign", "cannot be used with timings_file", "Keep one of the two."
        try:
            known.presets.get("tcp_stacks", self.tcp_preset)
        except InputError as error:
            yield "tcp_preset", error.problem, error.remedy
        boards = {*bundled_timings(), *(row.platform for row in benchmarks())}
        if self.timings and self.timings not in boards:
            remedy = f"{suggest(self.timings[:80], sorted(boards))} Or use timings_file."
            yield "timings", f"no timings of {self.timings[:80]!r} are bundled", remedy


_message = partial(key, maximum=65_535)
_memory = partial(key, maximum=1e9)
_copies = partial(key, maximum=100)


@dataclass(frozen=True, eq=False)
class Library(Table):
    """``[library]``: the TLS library that ``handshake.library`` names."""

    preset_kind = "libraries"

    offers: tuple[str, ...] = key(
        (), "Its protocols, credentials, algorithms or families, and features."
    )
    client_hello_B: float = _message(120.0, "ClientHello without its key share.", minimum=41)
    point_formats_B: int = _message(0, "Added to ClientHello for plain ECDH.")
    server_hello_B: int = _message(58, "ServerHello without its key share.", minimum=42)
    encrypted_extensions_B: int = _message(6, "EncryptedExtensions.", minimum=6)
    certificate_request_B: float = _message(15.0, "CertificateRequest.", minimum=8)
    psk_modes_B: int = _message(0, "The part of client_hello_B that offers PSK modes.", maximum=7)
    no_kex_groups_B: int = _message(0, "Groups that ClientHello lists although kex is none.")
    tls12_client_hello_B: int | None = _message(None, "ClientHello in version 1.2.", minimum=41)
    tls12_psk_hello_B: int | None = _message(None, "ClientHello in 1.2 with a PSK.", minimum=41)
    tls12_server_hello_B: int | None = _message(None, "ServerHello in version 1.2.", minimum=42)
    tls12_certificate_request_B: int | None = _message(
        None, "CertificateRequest in version 1.2.", minimum=8
    )
    lists_only_needed_schemes: bool = key(
        False, "Each further signature scheme adds 2 B to ClientHello and CertificateRequest."
    )
    hash_B: int = key(32, "The cipher suite's hash.", choices=(32, 48, 64))
    middlebox_mode: bool = key(False, "TLS 1.3 sends a session ID and ChangeCipherSpec.")
    max_fragment_in_tls13: bool = key(True, "It can ask for max_fragment_length in TLS 1.3.")
    kem_header_B: int = _message(7, "Header of KEMTLS's ciphertext message.", minimum=4)
    certificate_overhead_B: float = _message(520.0, "X.509 beyond key and signature.")
    ticket_B: int = _message(160, "The server's session ticket.", minimum=1)
    ticket_holds_certificate: bool = key(
        True, "The client's leaf adds to ticket_B, unless you set that."
    )
    tickets_after_full: int = key(1, "Tickets sent after a full handshake.", minimum=1, maximum=16)
    verifies_chain: bool = key(True, "Certificate signatures are checked.")
    code: str = key("pqm4", "Whose code runs the algorithms.", choices=tuple(CODES))
    build: str = key("as-measured", "The preset of [build] that gives its usual values.")
    in_modem: bool = key(False, "TLS runs in a modem, and takes no RAM or flash of the device's.")
    base_flash_B: float | None = _memory(None, "Code without public-key algorithms.")
    signing_flash_B: float = _memory(0.0, "Extra code if the device has its own key.")
    tls12_flash_B: float = _memory(12_850.0, "Extra code for versions 1.2 and 1.3 together.")
    keccak_flash_B: float = _memory(0.0, "SHA-3, linked once if needed.")
    full_code_B: Mapping[str, float] = _memory({}, "Linked size of fast code, by algorithm.")
    public_code_B: Mapping[str, float] = _memory(
        {}, "The same for only encapsulating or verifying. Related algorithms keep the ratio."
    )
    max_message_B: int | None = _memory(None, "The longest handshake message that it can take.")
    post_quantum_lifts_limit: bool = key(False, "That limit holds only for classical signatures.")
    max_record_data_B: int | None = _memory(None, "The most data that it receives in a TLS record.")
    max_datagram_data_B: int | None = _memory(None, "The most data in a DTLS datagram.")
    splits_messages: bool = key(True, "It splits its own TLS messages to fit max_fragment_B.")
    joins_messages: bool = key(True, "It can receive a TLS message in several records.")
    base_heap_B: float | None = _memory(None, "Heap of any handshake, without record buffers.")
    base_stack_B: float = _memory(0.0, "Least stack of a handshake.")
    certificate_heap_B: float = _memory(0.0, "Extra heap while parsing a certificate, unless pqm4.")
    signature_heap_B: float = _memory(0.0, "Extra heap of a signed handshake.")
    key_copies: float = _copies(1.0, "Heap copies of the ephemeral key pair.")
    certificate_copies: float = _copies(1.0, "Heap copies of the longer chain.", minimum=1)
    signature_copies: float = _copies(1.0, "Heap copies of the longer handshake signature.")
    harness_accounting: bool = key(
        False,
        "Count RAM as Gonzalez and Wiggers do: only the largest algorithm's largest operation "
        "and static buffer, and no heap if the root key is larger.",
    )

    @staticmethod
    def implied(typed: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"ticket_holds_certificate": False} if "ticket_B" in typed else {}

    @staticmethod
    def default_preset(earlier: Any) -> str:
        return str(earlier.handshake.library)
