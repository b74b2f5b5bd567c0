"""Set up .venv and run tokviz: the app, its tests or its benchmarks. Needs only the standard library."""

import argparse
import hashlib
import os
import platform
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# What has been installed, and from which version of the project's files.
STAMP = VENV / "tokviz-installed"

USAGE = """\
  python run.py          open the app (takes the flags of `tokviz serve`)
  python run.py test     run the tests (takes pytest's arguments, and --quick)
  python run.py lint     run ruff, mypy and import-linter
  python run.py bench    run the benchmarks"""
COMMANDS = {
    "app": [["-m", "tokviz.cli", "serve"]],
    "test": [["-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]],
    "bench": [["-m", "benchmarks"]],
    "lint": [
        ["-m", "ruff", "check", "."],
        ["-m", "ruff", "format", "--check", "."],
        ["-m", "mypy"],
        ["-c", "from importlinter.cli import lint_imports_command; lint_imports_command()", "--no-logo"],
    ],
}


def torch_has_wheel(macos: str, machine: str) -> bool:
    """`macos` is that system's version, and empty on any other."""
    return not macos or (machine == "arm64" and int(macos.split(".")[0]) >= 14)


def call(command: list[str | Path], cwd: Path | None) -> int:
    """Run a command that ends when this script does."""
    with subprocess.Popen(command, cwd=cwd) as process:
        try:
            return process.wait()
        finally:
            process.terminate()


def install(parts: set[str]) -> None:
    """Install the parts ("app", "torch", "dev") that are missing or out of date."""
    files = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    fingerprint = hashlib.sha256(files + bytes(ROOT)).hexdigest()
    done = set(STAMP.read_text().split()) if STAMP.exists() and PYTHON.exists() else set()
    if fingerprint not in done:
        done = {fingerprint}
    if parts <= done:
        return
    if "torch" in parts and not torch_has_wheel(platform.mac_ver()[0], platform.machine()):
        sys.exit(
            "The torch that tokviz uses needs macOS 14 or newer on Apple silicon. "
            "Add --no-torch to the command: everything but the model proof works without it."
        )
    if not PYTHON.exists():
        print("Making .venv ...", flush=True)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [line for line in lines if line[:1].isalpha() and ("torch" in parts or not line.startswith("torch"))]
    size = "with torch (--no-torch skips that large download)" if "torch" in parts else "without torch"
    print(f"Installing into .venv, {size} ...", flush=True)
    project = "." if "dev" not in parts else ".[dev,dev-torch,dev-formats]" if "torch" in parts else ".[dev]"
    if call([PYTHON, "-m", "pip", "install", *pins, "--editable", project], cwd=ROOT):
        way_out = " If it found no torch for this machine, add --no-torch." if "torch" in parts else ""
        sys.exit(f"The install failed, as pip explains above. Run the same command again to resume.{way_out}")
    STAMP.write_text("\n".join(done | parts))


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("tokviz needs Python 3.11 or newer.")
    parser = argparse.ArgumentParser(epilog=USAGE, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False)
    parser.add_argument("--no-torch", action="store_true", help="skip torch, which only the model proof needs")
    options, rest = parser.parse_known_args()
    command = "app" if not rest or rest[0].startswith("-") else rest.pop(0)
    if command not in COMMANDS:
        parser.error(f"there is no command {command}: use test, lint or bench")
    # By default the signal would end this script at once, and leave its command running.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    install(
        {"app", *([] if options.no_torch or "--quick" in rest else ["torch"]), *([] if command == "app" else ["dev"])}
    )
    try:
        # The app keeps the caller's folder, so that a relative checkpoint path means what they expect.
        folder = None if command == "app" else ROOT
        return max(call([PYTHON, *arguments, *rest], cwd=folder) for arguments in COMMANDS[command])
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
