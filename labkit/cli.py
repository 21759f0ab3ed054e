"""The ``labkit`` command. Each subcommand imports what it needs, so that help is instant."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from labkit.errors import LabkitError
from labkit.grading.commands import export, grade, mark
from labkit.publishing.commands import build, new, verify

TEMPLATES = Path(__file__).parent / "publishing" / "templates"


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Report bad input as a message, not as a traceback."""
        try:
            return super().invoke(ctx)
        except (LabkitError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="labkit-course")
def main() -> None:
    """Work, write, build and grade the labs of a regression course."""
    # Redirected output on Windows has a code page, which cannot hold every student's name.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


main.add_command(new)
main.add_command(verify)
main.add_command(build)
main.add_command(grade)
main.add_command(mark)
main.add_command(export)


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="[DIR] [JUPYTERLAB OPTIONS]", nargs=-1)
@click.option("--no-launch", is_flag=True, help="Copy the labs, but do not open JupyterLab.")
def start(arguments: tuple[str, ...], no_launch: bool) -> None:
    """Copy the labs to DIR (my-labs) and open JupyterLab. Your work is never overwritten."""
    from labkit.publishing import start_page, starting

    options = list(arguments)
    is_named = options and not options[0].startswith("-")
    folder = Path(options.pop(0)) if is_named else starting.find_folder()
    starting.start(folder, say=click.echo)
    if not no_launch:
        from jupyterlab.labapp import LabApp

        ours = [
            f"--ServerApp.root_dir={folder.resolve()}",
            f"--LabApp.default_url=/lab/tree/{start_page.NAME}",
            f"--LabApp.app_settings_dir={TEMPLATES / 'jupyterlab'}",  # no prompt about news
        ]
        LabApp.launch_instance(ours + options)
