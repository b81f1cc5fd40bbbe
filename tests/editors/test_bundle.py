"""The server inside the built .vsix, run as the extension runs it."""

import json
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from compose_overlay import __version__
from editors.support import TOOLS
from harness import EXAMPLES, REPOSITORY, run

PYTHONS = {"oldest": TOOLS / "python-oldest" / "bin" / "python3", "newest": TOOLS / "python-newest" / "bin" / "python3"}
EXTENSION = REPOSITORY / "vscode-extension"


def unpack(folder, with_c_parser=True):
    with zipfile.ZipFile(REPOSITORY / "dist" / "compose-overlay.vsix") as vsix:
        vsix.extractall(folder, [name for name in vsix.namelist() if with_c_parser or "/_ruamel_yaml." not in name])
    return folder / "extension" / "dist" / "server"


def isolated(python, *arguments, cwd=None):
    return subprocess.run([python, "-I", "-S", *arguments], cwd=cwd, env={}, capture_output=True, text=True)


@pytest.mark.parametrize("with_c_parser", [True, False], ids=["as-built", "no-c-parser"])
@pytest.mark.parametrize("python", PYTHONS)
def test_the_bundle_finds_what_the_installed_command_finds(python, with_c_parser, tmp_path):
    launcher = unpack(tmp_path / "my extensions é", with_c_parser) / "launch.py"
    for example, status in (("memory", 0), ("broken", 1)):
        arguments = ("check", "--format", "json", "--target", "both")
        bundled = isolated(PYTHONS[python], launcher, *arguments, cwd=EXAMPLES / example)
        assert (bundled.returncode, bundled.stderr) == (status, "")
        assert json.loads(bundled.stdout) == run(EXAMPLES / example, *arguments).json()


@pytest.mark.parametrize("with_c_parser", [True, False])
def test_the_c_parser_is_used_exactly_when_it_is_there(with_c_parser, tmp_path):
    libs = unpack(tmp_path, with_c_parser) / "libs"
    code = "import sys; sys.path.append('.'); import compose_overlay.syntax.yaml_events as e; print(e.HAS_ACCELERATOR)"
    assert isolated(PYTHONS["oldest"], "-c", code, cwd=libs).stdout == f"{with_c_parser}\n"


def test_the_first_start_leaves_bytecode_for_the_next(tmp_path):
    server = unpack(tmp_path)
    assert not list(server.rglob("*.pyc"))
    assert isolated(sys.executable, server / "launch.py", "--version").stdout == f"compose-overlay {__version__}\n"
    assert list(server.glob("libs/compose_overlay/cli/__pycache__/main.*.pyc"))


def test_the_pins_meet_the_project_s_requirements():
    lines = (EXTENSION / "bundle" / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    pins = {canonicalize_name(name): version for name, version in pins.items()}
    needs = map(Requirement, tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"])
    met = {
        need.name: need.specifier.contains(pins[name])
        for need in needs
        if (name := canonicalize_name(need.name)) in pins
    }
    assert met == {"attrs": True, "jinja2": True, "pygls": True, "ruamel.yaml": True}


def test_the_extension_has_the_server_s_version():
    assert json.loads((EXTENSION / "package.json").read_text())["version"] == __version__
