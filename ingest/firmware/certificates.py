"""The algorithms and sizes of X.509 certificates. Private keys are never parsed."""

import re
import ssl
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.utils import CryptographyDeprecationWarning
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ...data.combination import CHAIN_KEYS
from ...data.errors import InputError
from ...data.text import decode_text
from ..pcap.hello import code_points, signature_name
from . import Setting

_PEM = re.compile(r"-----BEGIN (?:TRUSTED )?CERTIFICATE-----(.*?)-----END", re.DOTALL)
_C_STRING = re.compile(r'\\[rn]|[\\"\s]')
"""What a certificate gains when it is written into C source."""
_MALFORMED = (ValueError, x509.InvalidVersion, x509.DuplicateExtension)
# Some roots in wide use have a serial number that RFC 5280 forbids.
warnings.filterwarnings("ignore", category=CryptographyDeprecationWarning)


class Certificate(NamedTuple):
    """``key`` and ``signed_by`` are None for an algorithm that has no name here."""

    key: str | None
    signed_by: str | None
    size_B: int
    subject: x509.Name
    issuer: x509.Name
    role: str | None
    """``ca``, ``server`` or ``client``, if the certificate or its file's name says so."""
    file: str
    line: int | None


def certificates_in(raw: bytes, file: str) -> Iterator[Certificate]:
    """Those of a DER file, or of any text that holds PEM."""
    if raw.startswith(b"\x30") and b"-----BEGIN" not in raw:
        with suppress(*_MALFORMED):  # A private key starts alike.
            yield _parsed(raw, file, None)
        return
    text = decode_text(raw)
    for match in _PEM.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        pem = ssl.PEM_HEADER + _C_STRING.sub("", match[1]) + ssl.PEM_FOOTER
        try:
            yield _parsed(ssl.PEM_cert_to_DER_cert(pem), file, line)
        except _MALFORMED:
            problem = "this certificate is damaged"
            raise InputError(problem, "Export it again.", file, line) from None


def _parsed(der: bytes, file: str, line: int | None) -> Certificate:
    certificate = x509.load_der_x509_certificate(der)
    names = code_points("oids")
    key = names.get(certificate.public_key_algorithm_oid.dotted_string)
    with suppress(UnsupportedAlgorithm, ValueError):
        public = certificate.public_key()
        if isinstance(public, rsa.RSAPublicKey):
            key = f"RSA-{public.key_size}"
        elif isinstance(public, ec.EllipticCurvePublicKey):
            key = f"ECDSA-P-{public.key_size}"
    signed_by = names.get(certificate.signature_algorithm_oid.dotted_string)
    signed_by = signed_by or signature_name(len(certificate.signature))
    role = _role(certificate, file.lower())
    subject, issuer = certificate.subject, certificate.issuer
    return Certificate(key, signed_by, len(der), subject, issuer, role, file, line)


def _role(certificate: x509.Certificate, file: str) -> str | None:
    values = {type(extension.value): extension.value for extension in certificate.extensions}
    usages = set(values.get(x509.ExtendedKeyUsage, ()))
    is_server, is_client = (
        oid in usages for oid in (ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH)
    )
    names = certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
    name = str(names[0].value) if names else ""
    is_host = x509.SubjectAlternativeName in values or re.fullmatch(r"\S+\.\w+|localhost", name)
    by_name = "client" if re.search("client|device|thing", file) else "server" * ("server" in file)
    # `openssl req -x509` marks every self-signed certificate as a CA, a server's own too.
    is_own = certificate.subject == certificate.issuer and (by_name or is_host)
    is_own = is_own and not re.search(r"root|ca(?![a-z])", f"{file} {name.lower()}")
    if getattr(values.get(x509.BasicConstraints), "ca", False) and not is_own:
        return "ca"
    if is_server != is_client:
        return "server" if is_server else "client"
    return by_name or ("server" if is_host else "client" if is_client or "IoT" in name else None)


def chain_settings(certificates: Sequence[Certificate]) -> Iterator[Setting]:
    """The keys of ``[today]`` for the server's and the client's chain. A root is not sent."""
    by_subject = {one.subject: one for one in certificates if one.role in ("ca", None)}
    issuers = {one.issuer for one in certificates if one.issuer != one.subject}
    leaves = [one for one in certificates if one.role != "ca"]
    leaves = [one for one in leaves if one.role or one.subject not in issuers]
    sides = {one.role: one for one in leaves if one.role}
    for leaf in (one for one in leaves if not one.role):
        sides.setdefault("client" if "server" in sides else "server", leaf)
    used = set()
    for side, leaf in sides.items():
        chain = [leaf]
        while (issuer := by_subject.get(chain[-1].issuer)) and issuer not in chain:
            chain.append(issuer)
        used |= set(chain)
        root = chain.pop() if chain[1:] and chain[-1].subject == chain[-1].issuer else None
        auth, ca, between, sizes = (f"today.{key}" for key in CHAIN_KEYS[side])
        place = (leaf.file, leaf.line)
        yield Setting(auth, leaf.key, *place)
        top = root or chain[-1]
        # A leaf alone does not show whether a root or an intermediate CA issued it.
        is_alone = top is leaf and leaf.subject != leaf.issuer
        yield Setting(ca, root.key if root else top.signed_by, top.file, top.line, is_alone)
        yield Setting(between, [one.key for one in chain[1:]], *place, is_alone)
        yield Setting(sizes, [one.size_B for one in chain], *place)
    # A device often holds only the roots that it trusts the server by.
    roots = [one for one in certificates if one.subject == one.issuer and one not in used]
    if roots and "server" not in sides:
        is_guess = len({root.key for root in roots}) > 1
        yield Setting("today.ca", roots[0].key, roots[0].file, roots[0].line, is_guess)
