"""The `wplnc` command."""

import io
import sys

from wplnc_sim.cli.commands import app
from wplnc_sim.cli.terminal import say
from wplnc_sim.errors import WplncError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # JSON is UTF-8 by definition, whatever a pipe on Windows would default to.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="wplnc")
    except WplncError as error:
        say(f"error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        say(f"error: {error}")
        sys.exit(1)
