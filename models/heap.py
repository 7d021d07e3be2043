"""The peak heap of a handshake, from what it holds and not from its protocol."""

from functools import lru_cache

from ..data.algorithms import Algorithm
from .operation_memory import Library, needs
from .wire import Chain, Operation, Setup
from .wire.messages import RECORD_CONTENT_B

_cached = lru_cache(maxsize=4096)


def heap_B(
    setup: Setup, role: str, implementation: str, library: Library, on_datagrams: bool = False
) -> float | None:
    """The peak heap of the end in ``role``, its context and record buffers included."""
    if library.base_heap_B is None or setup.kex.secret_key_B is None:
        return None
    signed = setup.server is not None and setup.server.leaf.key.kind == "signature"
    base_B = library.base_heap_B + signed * library.signature_heap_B
    peer, own = checked_chain(setup, role), own_chain(setup, role)
    base_B += library.buffers.fixed_B
    if library.buffers.dynamic and peer:
        base_B += min(library.buffers.in_B, peer.sent_B)
    if on_datagrams and own:
        # DTLS keeps its own flight until it is acknowledged, to retransmit it.
        base_B += own.sent_B + own.leaf.key.output_B
    root_key_B = peer.anchor.key.public_key_B if peer else 0
    if library.own_code:
        return base_B + root_key_B + _largest_step_B(setup, role, implementation, library)
    rest_B = base_B + _copies_B(setup, library)
    return root_key_B if library.harness_accounting and root_key_B > rest_B else root_key_B + rest_B


def own_chain(setup: Setup, role: str) -> Chain | None:
    """The chain of the end in ``role``, if it has a key pair."""
    return setup.client if role == "client" else setup.server


def checked_chain(setup: Setup, role: str) -> Chain | None:
    """The peer's chain, if this end receives it."""
    if role == "server":
        return setup.client
    return None if setup.server_key_stored else setup.server


def own_credential_B(chain: Chain) -> int:
    """The context's copy of an end's own chain and key pair."""
    return chain.sent_B + chain.leaf.key.public_key_B + (chain.leaf.key.secret_key_B or 0)


def _copies_B(setup: Setup, library: Library) -> float:
    """Where the algorithms work on the stack: fitted shares of the largest things held."""
    chains = [chain for chain in (setup.server, setup.client) if chain]
    sent = chains[1:] if setup.server_key_stored else chains
    signers = [chain.leaf.key for chain in chains if chain.leaf.key.kind == "signature"]
    return (
        library.key_copies * (setup.kex.public_key_B + (setup.kex.secret_key_B or 0))
        + library.certificate_copies * max([chain.sent_B for chain in sent], default=0)
        + library.signature_copies * max([key.output_B for key in signers], default=0)
    )


def _largest_step_B(setup: Setup, role: str, implementation: str, library: Library) -> float:
    """Where they work on the heap: each step frees its buffers, so only the largest counts.

    The end's own credential and the key shares stay throughout.
    """
    own, peer = (setup.client, setup.server) if role == "client" else (setup.server, setup.client)
    kept_B, step_B = _key_exchange_B(setup.kex, role == "client", implementation, library)
    if peer:
        received = checked_chain(setup, role) is not None
        step_B = max(step_B, _checking_B(peer, received, implementation, library))
    if own:
        kept_B += own_credential_B(own)
        step_B = max(step_B, _proving_B(own, implementation, library))
    return kept_B + step_B


@_cached
def _key_exchange_B(
    kex: Algorithm, is_client: bool, implementation: str, library: Library
) -> tuple[float, float]:
    """What stays until the handshake ends, and what the exchange itself adds.

    wolfSSL's client frees the secret key of a hybrid after use, but keeps that of a plain KEM.
    """
    secret_key_B = kex.secret_key_B or 0
    if not is_client:
        shares_B = library.key_copies * (kex.public_key_B + kex.output_B)
        return shares_B, _work_B(kex, "encaps", implementation, library)
    kept_B, freed_B = (kex.output_B, secret_key_B) if kex.hybrid else (secret_key_B, kex.output_B)
    work_B = max(_work_B(kex, name, implementation, library) for name in ("keygen", "decaps"))
    return library.key_copies * (kex.public_key_B + kept_B), freed_B + work_B


@_cached
def _checking_B(chain: Chain, received: bool, implementation: str, library: Library) -> float:
    """The chain is parsed whole in the input buffer. Then its leaf checks the peer's proof."""
    key = chain.leaf.key
    operation = "verify" if key.kind == "signature" else "encaps"
    steps_B = [_message_B(key, library) + _work_B(key, operation, implementation, library)]
    buffer_B = library.certificate_copies * chain.sent_B
    if received and chain.sent_B > RECORD_CONTENT_B:
        steps_B.append(buffer_B + RECORD_CONTENT_B)
    for one in chain.below_root if received else ():
        work_B = _work_B(one.issuer, "verify", implementation, library) if one.issuer else 0
        steps_B.append(library.certificate_heap_B + buffer_B + one.key.public_key_B + work_B)
    return max(steps_B)


@_cached
def _proving_B(chain: Chain, implementation: str, library: Library) -> float:
    """The chain goes out a record at a time. Then the secret key signs or decapsulates."""
    key = chain.leaf.key
    operation = "sign" if key.kind == "signature" else "decaps"
    proof_B = _message_B(key, library) + _work_B(key, operation, implementation, library)
    return max(min(chain.sent_B, RECORD_CONTENT_B), proof_B)


def _message_B(key: Algorithm, library: Library) -> float:
    return library.signature_copies * key.output_B


def _work_B(algorithm: Algorithm, operation: str, implementation: str, library: Library) -> float:
    parts = needs(Operation(algorithm, operation), implementation, library)
    return max([part.heap_B for part in parts], default=0)
