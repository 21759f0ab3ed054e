"""The ``labkit`` command. Each subcommand imports what it needs, so that help is instant."""

from pathlib import Path
from typing import Any

import click

from labkit.grading.commands import export, grade
from labkit.paths import NOTEBOOKS

TEMPLATES = Path(__file__).parent / "publishing" / "templates"
FOLDER = click.Path(file_okay=False, path_type=Path)
COURSE = click.Path(exists=True, file_okay=False, path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Report bad input as a message, not as a traceback."""
        try:
            return super().invoke(ctx)
        except (ValueError, OSError) as error:
            from labkit.errors import LabkitError

            if isinstance(error, LabkitError | OSError):
                raise click.ClickException(str(error)) from None
            raise


@click.group(cls=_Commands)
@click.version_option(package_name="labkit-course")
def main() -> None:
    """Work, write, build and grade the labs of a regression course."""


main.add_command(grade)
main.add_command(export)


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="[DIR] [JUPYTERLAB OPTIONS]", nargs=-1)
@click.option("--no-launch", is_flag=True, help="Copy the labs, but do not open JupyterLab.")
def start(arguments: tuple[str, ...], no_launch: bool) -> None:
    """Copy the labs to DIR (my-labs) and open JupyterLab. Your work is never overwritten."""
    from labkit.publishing import starting

    options = list(arguments)
    folder = Path(options.pop(0) if options and not options[0].startswith("-") else "my-labs")
    starting.start(folder, say=click.echo)
    if not no_launch:
        from jupyterlab.labapp import LabApp

        ours = [
            f"--ServerApp.root_dir={folder.resolve()}",
            f"--LabApp.default_url=/lab/tree/{starting.START_PAGE}",
            f"--LabApp.app_settings_dir={TEMPLATES / 'jupyterlab'}",  # no prompt about news
        ]
        LabApp.launch_instance(ours + options)


@main.command()
@click.argument("name", type=click.Path(dir_okay=False, path_type=Path))
def new(name: Path) -> None:
    """Write a small working master, NAME.py, to make your own lab from."""
    path = name.parent / f"{name.name.removesuffix('.ipynb').removesuffix('.py') or 'lab'}.py"
    for taken in (path, path.with_suffix(".ipynb")):
        if taken.exists():
            raise click.ClickException(f"{taken} exists already. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((TEMPLATES / "master.txt").read_bytes())
    click.echo(f"Wrote {path}. Edit it, then run: labkit verify {path}")


@main.command()
@click.argument("course", type=COURSE, default=NOTEBOOKS)
@click.option("--out", type=FOLDER, default="build", show_default=True, help="Where to write.")
@click.option("--solutions", is_flag=True, help="Put the solutions and slides on the site too.")
@click.option("--force", is_flag=True, help="Run every lab again, even if it has not changed.")
@click.option("--title", default="Labs", show_default=True, help="The site's heading.")
def build(course: Path, out: Path, **options: Any) -> None:
    """Make student notebooks, walkthroughs, slides and a site.

    COURSE is a folder of masters: by default, the bundled course.
    """
    from labkit.publishing import building

    building.build(course, out, say=click.echo, **options)


@main.command()
@click.argument("labs", metavar="LAB...", nargs=-1, required=True)
def verify(labs: tuple[str, ...]) -> None:
    """Run and check a master, and refresh the executed notebook beside it."""
    from labkit.course.master import read_lab
    from labkit.publishing.verifying import blemishes, refresh

    for lab in map(read_lab, labs):
        if faults := list(blemishes(lab, refresh(lab))):
            raise click.ClickException("\n".join(faults))
        points = sum(exercise.points for exercise in lab.exercises)
        click.echo(f"{lab.name}: verified. {len(lab.exercises)} exercises, {points:g} points.")
