"""What a firmware image needs beyond its new handshake, while not every server has moved."""

from ..data.algorithms import Algorithm
from .heap import checked_chain, own_chain
from .memory import Footprint, stored_B
from .wire import Operation, Setup


def kex_operations(kex: Algorithm, role: str) -> tuple[Operation, ...]:
    """What the end in ``role`` must be able to do for a key exchange."""
    names = ("keygen", "decaps") if role == "client" else ("encaps",)
    return tuple(Operation(kex, name) for name in names)


def with_second_share(footprint: Footprint, kex: Algorithm) -> Footprint:
    """The key pair of a second key share stays on the heap until ServerHello."""
    return _with_more(footprint, kex.public_key_B + (kex.secret_key_B or 0), 0, 0)


def with_todays_handshake(
    footprint: Footprint, new: Setup, today: Setup, todays: Footprint, role: str, protocol_B: float
) -> Footprint:
    """Both roots and both credentials are stored, and both roots are loaded.

    Only one handshake runs at a time. ``footprint`` already has the code of both handshakes'
    algorithms; ``protocol_B`` is the code of a second version of the protocol.
    """
    new_items, todays_items = _stored_items(new, role), _stored_items(today, role)
    only_todays_B = sum(size_B for item, size_B in todays_items.items() if item not in new_items)
    roots = [
        chain and chain.anchor.key for chain in (checked_chain(one, role) for one in (new, today))
    ]
    new_root_B, todays_root_B = (
        key.public_key_B * (roots[0] != roots[1]) if key else 0 for key in roots
    )
    beyond_B = (todays.heap_B or 0) + new_root_B - (footprint.heap_B or 0)
    return _with_more(footprint, max(todays_root_B, beyond_B), protocol_B, only_todays_B)


def _stored_items(setup: Setup, role: str) -> dict[object, int]:
    """The root, and the end's own credential or pre-shared key, each known by its algorithms."""
    peer, own = checked_chain(setup, role), own_chain(setup, role)
    root_B = peer.anchor.size_B if peer else 0
    credential = tuple(one[:2] for one in own.sent) if own else setup.server is None
    return {
        ("root", peer and peer.anchor.key): root_B,
        ("credential", credential): max((stored_B(setup, role) or 0) - root_B, 0),
    }


def _with_more(footprint: Footprint, heap_B: float, code_B: float, stored_B: int) -> Footprint:
    ram_B, flash_B, old_heap_B, _, old_code_B, old_stored_B = footprint
    return footprint._replace(
        ram_B=ram_B and round(ram_B + heap_B),
        flash_B=flash_B and round(flash_B + code_B + stored_B),
        heap_B=old_heap_B and old_heap_B + heap_B,
        code_B=old_code_B and old_code_B + code_B,
        stored_B=old_stored_B and old_stored_B + stored_B,
    )
