"""RAM and flash of the TLS library, its algorithms, and the keys and certificates it stores."""

from collections.abc import Iterable
from typing import NamedTuple

from .heap import checked_chain, heap_B, own_chain
from .operation_memory import Library, needs
from .wire import Operation, Setup

_PSK_B = 32


class Workspace(NamedTuple):
    """What a set of operations needs. A value is None where any algorithm's is unknown."""

    stack_B: float | None
    """The deepest stack, and every static buffer."""
    code_B: float | None


class Footprint(NamedTuple):
    """RAM is heap plus stack; flash is the library, its algorithms' code and what is stored."""

    ram_B: int | None
    flash_B: int | None
    heap_B: float | None
    stack_B: float | None
    code_B: float | None
    stored_B: int | None


def footprint(
    setup: Setup,
    role: str,
    operations: Iterable[Operation],
    implementation: str,
    library: Library,
    on_datagrams: bool = False,
) -> Footprint:
    """The memory of the end in ``role``, which does ``operations``."""
    if library.in_modem:
        return Footprint(0, 0, 0, 0, 0, 0)
    heap = heap_B(setup, role, implementation, library, on_datagrams)
    stored = stored_B(setup, role)
    stack, code = workspace(operations, implementation, library)
    ram = None if heap is None or stack is None else round(heap + stack)
    flash = None
    if library.base_flash_B is not None and code is not None and stored is not None:
        has_key = (setup.server if role == "server" else setup.client) is not None
        flash = round(library.base_flash_B + has_key * library.signing_flash_B + code + stored)
    return Footprint(ram, flash, heap, stack, code, stored)


def workspace(operations: Iterable[Operation], implementation: str, library: Library) -> Workspace:
    """Operations run one at a time, so stacks overlap; code that they share is linked once."""
    code: dict[str, float] = {}
    static: dict[str, int] = {}
    signing: dict[str, float] = {}
    verifying = set()
    deepest_B = library.base_stack_B
    keccak, stack_known, code_known = False, True, True
    for operation in operations:
        for need in needs(operation, implementation, library):
            algorithm, _, stack_B, static_B, code_B, with_verify_B, shared, _, _, _ = need
            static[shared] = static_B
            if with_verify_B:
                signing[shared] = with_verify_B
            elif operation.name == "verify":
                verifying.add(shared)
            keccak = keccak or algorithm.uses_keccak
            if stack_B is None:
                stack_known = False
            elif stack_B > deepest_B:
                deepest_B = stack_B
            if code_B is None:
                code_known = False
            elif code_B > code.get(shared, 0):
                code[shared] = code_B
    for shared in verifying.intersection(signing):
        code[shared] = max(code[shared], signing[shared])
    return Workspace(
        deepest_B + sum(static.values()) if stack_known else None,
        sum(code.values()) + keccak * library.keccak_flash_B if code_known else None,
    )


def stored_B(setup: Setup, role: str) -> int | None:
    """The root, the end's own chain and secret key, and whatever it keeps of the server's chain."""
    server = setup.server
    if server is None:
        return _PSK_B + setup.psk_identity_B
    own, peer = own_chain(setup, role), checked_chain(setup, role)
    total_B = peer.anchor.size_B if peer and not (own and own.root_sent) else 0
    if role == "client" and setup.server_key_stored:
        total_B += server.leaf.size_B
    elif role == "client" and setup.cached:
        total_B += server.sent_B - server.root_sent * server.anchor.size_B
    if own is None:
        return total_B
    secret_key_B = own.leaf.key.secret_key_B
    return None if secret_key_B is None else total_B + own.sent_B + secret_key_B
