"""The `wplnc` command."""

import io
import sys

from wplnc_sim.tools.errors import WplncError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # JSON is UTF-8 by definition, whatever a pipe on Windows would default to.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        # Here, so that Ctrl-C is quiet during the imports too.
        from wplnc_sim.cli.commands import app
        from wplnc_sim.cli.terminal import say

        try:
            app(prog_name="wplnc")
        except (WplncError, OSError) as error:
            say(f"error: {error}")
            sys.exit(getattr(error, "exit_status", 1))
    except KeyboardInterrupt:
        sys.exit(130)
