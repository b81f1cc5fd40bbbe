"""These tests need what `make test-editors` installs, so a plain `pytest` passes over them."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from editors.support import TOOLS
from harness import EXAMPLES

collect_ignore_glob = [] if os.environ.get("COMPOSE_OVERLAY_TEST_EDITORS") else ["test_*.py"]


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLES / "broken", tmp_path / "my tâches 任务")


@pytest.fixture
def environment(tmp_path):
    """A new user's, with `compose-overlay` and the editors on PATH. Preview files land under TMPDIR."""
    (tmp_path / "tmp").mkdir()
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), str(TOOLS / "editors" / "bin"), os.environ["PATH"]]),
        "HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path / "tmp"),
        "LANG": "C.UTF-8",
    }
