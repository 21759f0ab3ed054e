"""``labkit new``, ``verify`` and ``build``. Each imports what it needs, so that help is instant."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from labkit.paths import NOTEBOOKS

FOLDER = click.Path(file_okay=False, path_type=Path)
COURSE = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("name", type=click.Path(path_type=Path))
@click.option("--from", "source", metavar="LAB", help="Copy this bundled lab or master.")
@click.option("--course", is_flag=True, help="Make NAME a course folder, with a course.toml.")
def new(name: Path, source: str | None, course: bool) -> None:
    """Write a small working master, NAME.py, to make your own lab from."""
    from labkit.publishing.creating import new_course, new_lab

    if course and source:
        raise click.UsageError("Make the course first, and then copy a lab into it with --from.")
    if course:
        new_course(name)
        click.echo(f"Wrote {name / 'course.toml'}. Edit it, then run: labkit build {_typed(name)}")
        return
    if name.is_dir():
        raise click.UsageError(f"{name} is a folder. Give the lab a name: {name / 'my-lab'}")
    path = name.parent / f"{name.name.removesuffix('.ipynb').removesuffix('.py') or 'lab'}.py"
    new_lab(path, source)
    click.echo(f"Wrote {path}. Edit it, then run: labkit verify {_typed(path)}")
    if (path.parent / "course.toml").exists():
        click.echo(
            f'To publish it, give it a [[labs]] table in course.toml: source = "{path.name}"'
        )


@click.command()
@click.argument("folder", metavar="[COURSE]", type=COURSE, default=NOTEBOOKS)
@click.option("--out", type=FOLDER, default="build", show_default=True, help="Where to write.")
@click.option("--solutions", is_flag=True, help="Publish the solutions that have no date, too.")
@click.option("--force", is_flag=True, help="Run every lab again, even if it has not changed.")
@click.option("--title", help="The site's heading, in place of course.toml's.")
@click.option("--date", "day", type=click.DateTime(["%Y-%m-%d"]), help="Build as on this day.")
def build(folder: Path, out: Path, day: datetime | None, **options: Any) -> None:
    """Make student notebooks, walkthroughs, slides and a site.

    COURSE is a folder of masters, or one with a course.toml: by default, the bundled course.
    """
    from labkit.publishing import building

    building.build(folder, out, today=day.date() if day else None, say=click.echo, **options)


@click.command()
@click.argument("labs", metavar="LAB...", nargs=-1, required=True)
def verify(labs: tuple[str, ...]) -> None:
    """Run and check a master, and refresh the executed notebook beside it."""
    from labkit.course.master import read_lab
    from labkit.course.term import known_labs
    from labkit.publishing import verifying
    from labkit.publishing.links import broken_links
    from labkit.publishing.pairing import refresh

    for lab in map(read_lab, labs):
        executed = refresh(lab, verifying.verify, click.echo)
        faults = [*verifying.blemishes(lab, executed), *broken_links(lab, known_labs([lab]))]
        if faults:
            raise click.ClickException("\n".join(faults))
        points = sum(exercise.points for exercise in lab.exercises)
        click.echo(f"{lab.name}: verified. {len(lab.exercises)} exercises, {points:g} points.")
        if lab.files:
            click.echo(f"Students get these files: {', '.join(lab.files)}")


def _typed(path: Path) -> str:
    return f'"{path}"' if " " in str(path) else str(path)
