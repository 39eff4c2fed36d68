"""Sets up an environment in .venv, once, and runs the simulator or its tests in it.

python start.py run two_way_relay      any wplnc command
python start.py test                   the tests; further arguments go to pytest
"""

import os
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("WPLNC_VENV", ROOT / ".venv")).resolve()
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def spell_checkout_in_ascii():
    """Rewrites the file by which the environment finds this checkout, if it is not ASCII.

    pip writes it in UTF-8. Python before 3.12.4 reads it in the locale's encoding, which on Windows
    is not UTF-8, and then misses the checkout or does not start at all.
    """
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(ENVIRONMENT)}))
    line = f"import os, sys; sys.path.append(os.fsdecode({os.fsencode(ROOT)!r}))\n"
    for path in packages.glob("*wplnc_sim.pth"):
        if not path.read_bytes().isascii():
            path.write_text(line, encoding="ascii")


def set_up():
    # An install by hand, or one that was cut short, may have left the environment unable to start.
    spell_checkout_in_ascii()
    stamp = ENVIRONMENT / "installed-from"
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Setting up {ENVIRONMENT}; this takes a minute, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[test]"]
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's messages are above.")
    spell_checkout_in_ascii()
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
