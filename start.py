"""Sets up an environment in .venv, once, and runs the simulator or its tests in it.

python start.py run two_way_relay      any wplnc command
python start.py test                   the tests; further arguments go to pytest
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("WPLNC_VENV", ROOT / ".venv")).resolve()
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up():
    stamp = ENVIRONMENT / "installed-from"
    wanted = str(ROOT).encode() + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Setting up {ENVIRONMENT}; this takes a minute, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[test]"]
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's messages are above.")
    stamp.write_bytes(wanted)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("wplnc-sim needs Python 3.11 or later.")
    set_up()
    # Ctrl-C reaches the child too, which needs time to report what it counted.
    signal.signal(signal.SIGINT, lambda *_: None)
    if arguments[:1] == ["test"]:
        return subprocess.call(
            [PYTHON, "-m", "pytest", "-n2", "--dist=worksteal", *arguments[1:]], cwd=ROOT
        )
    return subprocess.call([PYTHON, "-m", "wplnc_sim", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
