"""`yizhan doctor`."""

import typer

from yizhan.app.doctor import run_checks
from yizhan.app.runtime import Runtime
from yizhan.cli.common import HomeOption, with_runtime
from yizhan.cli.plugin import check_plugins

app = typer.Typer()

COLOURS = {"ok": "green", "note": "yellow", "failed": "red"}


@app.command()
def doctor(home: HomeOption = None) -> None:
    """Check the config, database, models, channels and plugins. Exits 1 if any check fails."""

    async def report(runtime: Runtime) -> bool:
        failed = False
        for checks in (run_checks, check_plugins):
            async for finding in checks(runtime):
                failed |= finding.state == "failed"
                state = typer.style(f"{finding.state:6}", fg=COLOURS[finding.state])
                typer.echo(f"{state} {finding.subject}: {runtime.secrets.scrub(finding.text)}")
        return failed

    raise typer.Exit(int(with_runtime(home, report)))
