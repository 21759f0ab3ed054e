"""``labkit grade`` and ``labkit export``. Each imports its work only when it is called."""

from pathlib import Path
from typing import Any

import click

EXISTING = click.Path(exists=True, path_type=Path)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long one cell may run.",
)


@click.command()
@click.argument("lab")
@click.argument("submissions", type=EXISTING)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for grades.csv, feedback/, report.html and written.csv.",
)
@click.option("--gradebook", type=EXISTING, help="A Canvas gradebook or Moodle worksheet to fill.")
@click.option("--column", help="The assignment's name in a Canvas gradebook.")
@timeout_option
@click.option(
    "--memory",
    type=click.IntRange(256),
    default=2048,
    show_default=True,
    metavar="MB",
    help="How much memory one submission may take.",
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Runs at once; one for each core."
)
@click.option("--again", is_flag=True, help="Run even the submissions that have not changed.")
@click.option("--unconfined", is_flag=True, help="Run students' code with all of your rights.")
def grade(lab: str, submissions: Path, out: Path, **options: Any) -> None:
    """Grade SUBMISSIONS, a folder or zip, of LAB, a bundled lab's name or a master's path.

    Run it again to resume, to add late work, or to merge the marks entered in written.csv.
    """
    from labkit.course.master import read_lab
    from labkit.grading.batch import Options, grade_class

    results, notices = grade_class(read_lab(lab), submissions, out, Options(**options))
    graded = sum(not result.reason for result in results)
    needing = sum(bool(result.reason or result.notes) for result in results)
    click.echo(f"Graded {graded} of {len(results)}; {needing} to look at in {out / 'report.html'}")
    for notice in notices:
        click.echo("".join(letter if letter.isprintable() else "?" for letter in notice))


@click.group()
def export() -> None:
    """Package a lab's grader for another system."""


@export.command()
@click.argument("lab")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The zip to write.",
)
@timeout_option
@click.option(
    "--memory",
    type=click.IntRange(768),
    default=768,
    show_default=True,
    metavar="MB",
    help="The memory that you give the autograder in Gradescope.",
)
def gradescope(lab: str, out: Path, timeout: float, memory: int) -> None:
    """Write an autograder for LAB to upload to Gradescope. It holds the solutions."""
    from labkit.course.master import read_lab
    from labkit.grading.gradescope import write_autograder

    write_autograder(read_lab(lab), out, timeout, memory)
    click.echo(f"Wrote {out}. Upload it under Configure Autograder, and keep it from students.")
