"""Fills a folder with the server's libraries, in a form that any Python from 3.11 on can import."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
C_PARSER = "ruamel.yaml.clib==0.2.15"
C_PARSER_PYTHONS = ("3.11", "3.12", "3.13", "3.14")


def pip_install(target: Path, *arguments: str) -> None:
    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile", "--only-binary", ":all:"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--target", target, *arguments], check=True)


def install_pure_libraries(libs: Path) -> None:
    pip_install(libs, "--requirement", str(REQUIREMENTS))
    for compiled in [*libs.rglob("*.so"), *libs.rglob("*.pyd")]:
        compiled.unlink()
    shutil.rmtree(libs / "bin", ignore_errors=True)


def install_c_parser(libs: Path, python: str) -> None:
    """Each Python's binary has a name of its own, so they share a folder. They fit only this platform."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            pip_install(Path(folder), "--python-version", python, C_PARSER)
        except subprocess.CalledProcessError:
            print(f"No C parser for Python {python} here; it will use the pure one.", file=sys.stderr)
        else:
            shutil.copytree(folder, libs, dirs_exist_ok=True)


def main() -> None:
    libs = Path(sys.argv[1])
    shutil.rmtree(libs, ignore_errors=True)
    install_pure_libraries(libs)
    for python in C_PARSER_PYTHONS:
        install_c_parser(libs, python)


if __name__ == "__main__":
    main()
