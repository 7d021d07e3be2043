"""Every notice that the code can make has a sentence, and every sentence is used."""

import re
import tomllib
from pathlib import Path

import pqbudget
from pqbudget.data.notice import Severity, obstacle, warning
from pqbudget.presentation.notices import notices_of, sentence, templates

ROOT = Path(pqbudget.__file__).parent
FOLDERS = ("analysis", "models", "planner", "presentation")
TOPICS = ("handshake", "lifetime", "memory", "transports")
SOURCE = "".join(path.read_text() for name in FOLDERS for path in (ROOT / name).rglob("*.py"))


def test_every_code_has_one_template_and_every_template_is_used():
    made = set(re.findall(r'\b(?:obstacle|caveat|warning)\(\s*"([a-z0-9-]+)"', SOURCE))
    assert made <= set(templates())
    of_predictions = [code for code, (topic, _) in templates().items() if topic in TOPICS]
    assert [code for code in of_predictions if f'"{code}"' not in SOURCE] == []
    files = (ROOT / "presentation" / "notices").glob("*.toml")
    assert sum(len(tomllib.loads(path.read_text())) for path in files) == len(templates())


def test_facts_may_be_lists_or_other_notices():
    lacking = warning("not-available", library="mbedtls", lacking=("a", "b", "c"))
    assert "a, b or c" in sentence(lacking)
    cause = obstacle("hello-too-long", size_B=1500)
    assert sentence(cause) in sentence(warning("resumption-fails", cause=cause))


def test_a_row_holds_sentences_that_keep_their_notices():
    row = pqbudget.predict({"device.ram_KiB": 4})
    assert row["obstacles"] == ["TLS needs more than the device's 4 KiB of RAM."]
    assert notices_of(row)[0][:2] == ("device-too-small", Severity.OBSTACLE)
