"""Programs and files from outside Python that some tests need. `.ci/run` installs them."""

import os
import shutil
from pathlib import Path

import pytest


def need(*names):
    """Skip the test unless each command or absolute path exists. In CI, fail it instead."""
    missing = [name for name in names if not (shutil.which(name) or Path(name).exists())]
    if missing:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs {', '.join(missing)}; .ci/run lists the Debian packages")
