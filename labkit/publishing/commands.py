"""``labkit new``, ``verify`` and ``build``. Each imports what it needs, so that help is instant."""

from pathlib import Path
from typing import Any

import click

from labkit.paths import NOTEBOOKS

TEMPLATES = Path(__file__).parent / "templates"
FOLDER = click.Path(file_okay=False, path_type=Path)
COURSE = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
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


@click.command()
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


@click.command()
@click.argument("labs", metavar="LAB...", nargs=-1, required=True)
def verify(labs: tuple[str, ...]) -> None:
    """Run and check a master, and refresh the executed notebook beside it."""
    from labkit.course.master import read_lab
    from labkit.publishing.pairing import refresh
    from labkit.publishing.verifying import blemishes, verify

    for lab in map(read_lab, labs):
        if faults := list(blemishes(lab, refresh(lab, verify, click.echo))):
            raise click.ClickException("\n".join(faults))
        points = sum(exercise.points for exercise in lab.exercises)
        click.echo(f"{lab.name}: verified. {len(lab.exercises)} exercises, {points:g} points.")
