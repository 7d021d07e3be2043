import io

import pytest
from support.logs import HARNESS_SAVED, HARNESS_SERIAL
from support.stores import GOOD_LOG, LOG_PATH, own_rows

from pqbudget import ingest_paths
from pqbudget.data.text import decode_text
from pqbudget.ingest.blocks import line_blocks
from pqbudget.ingest.detect import read_bytes

NOISES = [b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0", b"\0\0\xfe\xff", b"\0\xf8" * 1500]
noises = pytest.mark.parametrize("noise", NOISES, ids=lambda noise: noise[:4].hex())


@noises
@pytest.mark.parametrize("log", [HARNESS_SERIAL, HARNESS_SAVED], ids=["port", "saved"])
def test_noise_that_looks_like_an_encoding_loses_no_run(noise, log):
    raw = noise + log.encode()
    assert read_bytes(raw, "a.log").runs == read_bytes(log.encode(), "a.log").runs
    assert [block for _, block in line_blocks(io.BytesIO(raw))] == [
        raw.decode(errors="replace").encode()
    ]


@noises
def test_a_noisy_log_among_plain_ones_gives_the_same_rows(tmp_path, noise):
    for run, start in enumerate((b"", noise), 1):
        path = tmp_path / "board" / LOG_PATH.format(run)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(start + GOOD_LOG.encode())
    assert ingest_paths(tmp_path / "board").rejected == []
    rows = own_rows("measurements", "run, ok, metric, value")
    plain, noisy = ([row[1:] for row in rows if row[0] == run] for run in (1, 2))
    assert plain
    assert noisy == plain


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "utf-8"])
@pytest.mark.parametrize(
    "text", ["", "1", "握手时间はここにあります" * 9 + "\nrun,handshake_ms\n1,5\n"]
)
def test_a_true_byte_order_mark_is_followed(encoding, text):
    assert decode_text(f"\ufeff{text}".encode(encoding)) == text


def test_utf_16_that_starts_with_a_nul_is_not_utf_32():
    assert decode_text(f"\ufeff\0{HARNESS_SAVED}".encode("utf-16-le")) == f"\0{HARNESS_SAVED}"
