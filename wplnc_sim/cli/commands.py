"""The commands and their options."""

from pathlib import Path
from typing import Annotated, Any

import typer

from wplnc_sim import api
from wplnc_sim.cli import terminal
from wplnc_sim.errors import InputError
from wplnc_sim.scenario import Scenario, load
from wplnc_sim.scenario.document import DocumentError, parse
from wplnc_sim.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A file, or the name of a shipped topology.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a dotted key. May be repeated."),
]
Seed = Annotated[str | None, typer.Option(metavar="N", help="Use this seed.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def wplnc(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Simulate wireless physical-layer network coding. Try: wplnc run two_way_relay"""


def _load(name: str, settings: list[str] | None, seed: str | None) -> Scenario:
    values: dict[str, Any] = {}
    for setting in settings or ():
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals and value):
            raise InputError(f"--set {setting}: write KEY=VALUE, such as snr_db=7")
        values.pop(key, None)
        try:
            values[key] = parse(value) if value[0] in "[{'\"" else value
        except DocumentError as error:
            raise InputError(f"--set {key}: {error}") from None
    return load(name, values, seed)


@app.command()
def run(
    scenario: ScenarioName,
    settings: Settings = None,
    seed: Seed = None,
    json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save results and figures here.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the results that DIR holds.")
    ] = False,
) -> None:
    """Simulate a scenario once."""
    loaded = _load(scenario, settings, seed)
    with terminal.progress_bar() as progress:
        try:
            result = api.run(loaded, out=out, overwrite=overwrite, progress=progress)
        except api.Interrupted as interrupted:
            result = interrupted.result
    if json:
        print(result.to_json())
    else:
        terminal.print_summary(result)
    if out is not None:
        terminal.say(f"Saved in {out}")
    if result["partial"]:
        terminal.say("Interrupted: the results are partial.")
        raise typer.Exit(130)
