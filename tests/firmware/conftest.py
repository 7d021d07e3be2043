import os
import sys
from pathlib import Path

import pytest

from pqbudget.data.errors import InputError

sys.path.insert(0, str(Path(__file__).parents[2] / "firmware"))


@pytest.fixture(scope="session")
def openssl(request):
    """OpenSSL 3.5, once every tool has been found. The first build takes minutes."""
    from recorder import build

    if "firmware" not in request.config.option.markexpr:
        pytest.skip("builds the firmware, so it runs only with -m firmware")
    try:
        build.check_tools()
        return build.find_openssl()
    except InputError as error:
        if os.environ.get("FIRMWARE_TOOLS_REQUIRED"):
            raise
        pytest.skip(str(error))
