"""`start.py`, with a stand-in for pip."""

import os
import runpy
import shutil
import subprocess
import sysconfig
import venv
from functools import partial
from pathlib import Path

from support import ROOT


def test_a_checkout_under_a_non_ascii_path_is_found_in_any_locale(tmp_path, monkeypatch):
    checkout = tmp_path / "Kolář's 网络"
    checkout.mkdir()
    for name in ("start.py", "pyproject.toml"):
        shutil.copy(ROOT / name, checkout)
    (checkout / "only_in_the_checkout.py").touch()
    monkeypatch.delenv("WPLNC_VENV", raising=False)
    start = runpy.run_path(str(checkout / "start.py"))

    def install_as_pip_does(*_, **__):
        packages = sysconfig.get_path("purelib", "venv", {"base": str(start["ENVIRONMENT"])})
        Path(packages, "_editable_impl_wplnc_sim.pth").write_text(str(checkout), encoding="utf-8")
        return 0

    create = partial(venv.create, symlinks=os.name != "nt")
    monkeypatch.setattr(venv, "create", lambda folder, **_: create(folder))
    monkeypatch.setattr(subprocess, "call", install_as_pip_does)
    start["set_up"]()
    command = [start["PYTHON"], "-c", "import only_in_the_checkout"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"LC_ALL": "C"}, check=True)
