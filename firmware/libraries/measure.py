"""Counts the instructions, heap, stack and code of wolfSSL and Mbed TLS on an emulated Cortex-M.

    python firmware/libraries/measure.py WOLFSSL_SOURCE MBEDTLS_SOURCE

Needs make, gcc, arm-none-eabi-gcc and qemu-system-arm, and about a quarter of an hour. Each run's
output is kept in build/, so delete that folder after a change.
"""

import csv
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
REFERENCE = HERE.parents[1] / "data" / "reference"
FLAGS = {"fast": "", "small-stack": "-DSMALL_MEMORY"}
OTHER_CORES = {"without_dsp": "cortex-m3", "armv6m": "cortex-m0plus"}
VARIANTS = {
    "wolfssl": {"assembly": "", "c": "-DPORTABLE_C", "smallest": "-DSMALLEST"},
    "mbedtls": {"c": ""},
}
OPTIMISATIONS = {"size": "", "none": "-O0", "debug": "-Og", "speed": "-O2"}
VARIANT_COLUMNS = (
    "library variant algorithm operation size none debug speed without_dsp armv6m heap_B stack_B "
    "size_code_B none_code_B debug_code_B speed_code_B"
)
"""Instructions at each optimisation, and on the other cores when optimised for size."""
HANDSHAKE_COLUMNS = (
    "group handshake.library handshake.protocol handshake.implementation device.role handshake.kex "
    "handshake.auth handshake.server_chain_B handshake.client_chain_B up_B down_B instructions "
    "heap_peak_B context_heap_B stack_B"
)
HANDSHAKES = {"wolfssl": ("wolfssl-5.9.4", "tls13"), "mbedtls": ("mbedtls", "tls12")}
"""Each library's preset, and the protocol that it runs."""

_ECDH = "wc_ecc_make_key wc_ecc_shared_secret wc_ecc_import_x963 wc_ecc_export_x963"
_MBEDTLS_ECDH = "mbedtls_ecp_group_load mbedtls_ecdh_gen_public mbedtls_ecdh_compute_shared"
CALLS = {
    "wolfssl": {
        "ML-KEM": (
            "wc_MlKemKey_Init wc_MlKemKey_DecodePublicKey wc_MlKemKey_Encapsulate",
            "wc_MlKemKey_MakeKey wc_MlKemKey_EncodePublicKey wc_MlKemKey_Decapsulate",
        ),
        "ML-DSA": (
            "wc_MlDsaKey_SetParams wc_MlDsaKey_VerifyCtx",
            "wc_MlDsaKey_SetParams wc_MlDsaKey_SignCtx",
        ),
        "Falcon": ("wc_falcon_verify_msg", "wc_falcon_sign_msg"),
        "SLH-DSA": ("wc_SlhDsaKey_Init wc_SlhDsaKey_Verify", "wc_SlhDsaKey_Init wc_SlhDsaKey_Sign"),
        "LMS": ("wc_LmsKey_SetParameters wc_LmsKey_ImportPubRaw wc_LmsKey_Verify", ""),
        "RSA": ("wc_RsaSSL_Verify wc_RsaPSS_Verify wc_RsaPSS_CheckPadding", "wc_RsaPSS_Sign"),
        "X25519": ("wc_curve25519_make_key wc_curve25519_shared_secret", ""),
        "Ed25519": ("wc_ed25519_verify_msg", "wc_ed25519_sign_msg"),
        "P-": (_ECDH, ""),
        "ECDSA": (f"{_ECDH} wc_ecc_verify_hash", f"{_ECDH} wc_ecc_sign_hash"),
    },
    "mbedtls": {
        "RSA": ("mbedtls_rsa_pkcs1_verify", "mbedtls_rsa_pkcs1_sign mbedtls_rsa_complete"),
        "X25519": (_MBEDTLS_ECDH, ""),
        "P-": (_MBEDTLS_ECDH, ""),
        "ECDSA": (
            f"{_MBEDTLS_ECDH} mbedtls_ecdsa_read_signature",
            f"{_MBEDTLS_ECDH} mbedtls_ecdsa_write_signature",
        ),
    },
}
"""By the start of an algorithm's name: the calls with a public key, and those with a secret one."""
ALWAYS_LINKED = {
    "wolfssl": "wc_InitRng wc_RNG_GenerateBlock wc_Sha256Hash wc_Sha512Hash wc_Sha3_256Hash "
    "wc_Sha3_512Hash wc_Shake128Hash wc_Shake256Hash GetASN_Items SetASN_Items wc_HmacFinal",
    "mbedtls": "mbedtls_md mbedtls_asn1_get_tag",
}


def make(target: str, build: str = "", flags: str = "") -> None:
    folders = (
        f"{name}={Path(path).resolve()}"
        for name, path in zip(("WOLFSSL", "MBEDTLS"), sys.argv[1:], strict=True)
    )
    command = ["make", "-s", target, f"BUILD={build}", f"FLAGS={flags}", *folders]
    subprocess.run(command, cwd=HERE, check=True)


@cache
def built(library: str, implementation: str, core: str, more: str = "") -> str:
    """The build's name, once it is compiled."""
    build = f"{library}-{implementation}-{core}{more.replace(' ', '')}"
    make(f"build/{build}.elf", build, f"-mcpu={core} {FLAGS[implementation]} {more}")
    return build


def run(
    library: str, implementation: str, mode: str, core: str = "cortex-m4", more: str = ""
) -> list[list[str]]:
    """What the firmware prints. Code for the smaller cores runs on the same emulated Cortex-M4."""
    output = HERE / "build" / f"{library}-{implementation}-{core}{more}.{mode}"
    if not output.exists():
        command = [
            "qemu-system-arm",
            "-M",
            "mps2-an386",
            "-nographic",
            "-monitor",
            "none",
            "-icount",
            "shift=0",
        ]
        command += ["-semihosting-config", f"enable=on,target=native,arg=firmware,arg={mode}"]
        command += ["-kernel", f"build/{built(library, implementation, core, more)}.elf"]
        output.write_bytes(subprocess.check_output(command, cwd=HERE, stdin=subprocess.DEVNULL))
    return list(csv.reader(output.read_text(encoding="utf-8").splitlines()))


@cache
def linked_B(build: str, calls: str) -> int:
    objects = sorted(map(str, (HERE / "build" / build).glob("*.o")))
    image = str(HERE / "build" / "sized.elf")
    link = ["arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m4", "--specs=rdimon.specs"]
    keep = [f"-Wl,--require-defined={call}" for call in f"{calls} memset memcpy malloc".split()]
    subprocess.run([*link, *objects, *keep, "-Wl,--gc-sections,-e,0", "-o", image], check=True)
    text_B, data_B = subprocess.check_output(["arm-none-eabi-size", image]).split()[6:8]
    return int(text_B) + int(data_B)


def code_B(
    library: str, implementation: str, algorithm: str, operation: str, more: str = ""
) -> list[int]:
    """What the operation adds to an image: alone, and with the algorithm's other operations."""
    one_level = library == "wolfssl" and "P-384" not in algorithm
    build = built(library, implementation, "cortex-m4", more or "-DONE_LEVEL" * one_level)
    public, secret = next(v for k, v in CALLS[library].items() if algorithm.startswith(k))
    always, whole = ALWAYS_LINKED[library], f"{public} {secret}"
    alone = {"encaps": public, "verify": public, "sign": secret}.get(operation, whole)
    return [linked_B(build, f"{always} {one}") - linked_B(build, always) for one in (alone, whole)]


def shared_code(library: str, algorithm: str) -> str:
    """Algorithms that give the same name are linked once."""
    start = next(start for start in CALLS[library] if algorithm.startswith(start))
    is_curve = start in ("P-", "ECDSA") or (library, start) == ("mbedtls", "X25519")
    return "curves" if is_curve else start


def operations(library: str, implementations: list[str]) -> Iterator[list[object]]:
    """The other cores run only the last build, and the others keep its proportions."""
    last = implementations[-1]
    keys_B = {(name, verb): size_B for name, verb, size_B in run(library, last, "keys")}
    counts = [
        [int(row[2]) for row in run(library, last, "operations", core)]
        for core in ("cortex-m4", *OTHER_CORES.values())
    ]
    for implementation in implementations:
        rows = run(library, implementation, "operations")
        for (name, verb, count, heap_B, stack_B), m4, *others in zip(rows, *counts, strict=True):
            yield [
                *(library, implementation, name, verb),
                *(round(int(count) * other / m4) for other in (m4, *others)),
                *(heap_B, keys_B.get((name, verb), 0), stack_B),
                *code_B(library, implementation, name, verb),
                shared_code(library, name),
            ]


def large_keys(library: str) -> Iterator[list[object]]:
    """P-521 and RSA-4096 enlarge every key object of a build, so they have a build of their own."""
    more = "-DWOLFCRYPT_ONLY -DLARGE_KEYS"
    keys_B = {(row[0], row[1]): row[2] for row in run(library, "fast", "keys", more=more)}
    runs = [
        run(library, "fast", "large-keys", core, more)
        for core in ("cortex-m4", *OTHER_CORES.values())
    ]
    for rows in zip(*runs, strict=True):
        name, verb, _, heap_B, stack_B = rows[0]
        key_B = keys_B.get((name.replace("521", "384").replace("4096", "3072"), verb), 0)
        yield [
            *(library, "fast", name, verb, *(row[2] for row in rows), heap_B, key_B, stack_B),
            *code_B(library, "fast", name, verb, more),
            shared_code(library, name),
        ]


def variants(library: str) -> Iterator[list[object]]:
    """One parameter set of each family in each variant of the code, and at each optimisation."""
    for variant, flag in VARIANTS[library].items():
        more = f"-DWOLFCRYPT_ONLY {flag}"
        builds = [("cortex-m4", f"{more} {level}".strip()) for level in OPTIMISATIONS.values()]
        builds += [(core, more.strip()) for core in OTHER_CORES.values()]
        runs = [run(library, "fast", "families", *build) for build in builds]
        for rows in zip(*runs, strict=True):
            name, verb, _, heap_B, stack_B = rows[0]
            sizes_B = [""] * len(OPTIMISATIONS)
            if verb != "kilobyte":
                sizes_B = [
                    str(code_B(library, "fast", name, verb, one)[0]) for _, one in builds[:4]
                ]
            counts = (row[2] for row in rows)
            yield [library, variant, name, verb, *counts, heap_B, stack_B, *sizes_B]


def handshakes(library: str, implementations: list[str]) -> Iterator[list[object]]:
    for implementation in implementations:
        for role, kex, auth, mutual, leaf_B, ca_B, *used in run(
            library, implementation, "handshakes"
        ):
            chain_B = f"{leaf_B},{ca_B}"
            chains_B = (chain_B, chain_B if mutual == "1" else "")
            yield [auth, *HANDSHAKES[library], implementation, role, kex, auth, *chains_B, *used]


def write(path: Path, columns: str, rows: Iterable[list[object]]) -> None:
    table: list[Iterable[object]] = [columns.split(), *rows]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(table)


def main() -> None:
    make("pki")
    builds = {"wolfssl": list(FLAGS), "mbedtls": ["fast"]}
    write(
        REFERENCE / "algorithms" / "library-emulated.csv",
        "library implementation algorithm operation instructions instructions_without_dsp "
        "instructions_armv6m heap_B key_B stack_B code_B whole_code_B shared_code",
        (
            row
            for library, names in builds.items()
            for row in (*operations(library, names), *large_keys(library))
        ),
    )
    write(
        REFERENCE / "algorithms" / "library-variants.csv",
        VARIANT_COLUMNS,
        (row for library in VARIANTS for row in variants(library)),
    )
    write(
        REFERENCE / "validation" / "library-emulated-handshakes.csv",
        HANDSHAKE_COLUMNS,
        (row for library, names in builds.items() for row in handshakes(library, names)),
    )


if __name__ == "__main__":
    main()
