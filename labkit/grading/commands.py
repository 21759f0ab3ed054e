"""``labkit grade``, ``mark`` and ``export``. Each imports its work only when it is called."""

from pathlib import Path
from typing import Any

import click

MOST_CHANGES = 20  # to print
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
    help="The class's folder, for its marks, report and feedback. A run adds to it.",
)
@click.option("--gradebook", type=EXISTING, help="A Canvas gradebook or Moodle worksheet to fill.")
@click.option("--column", help="The assignment's name in a Canvas gradebook.")
@click.option(
    "--replace-marks", is_flag=True, help="Replace marks that a person entered in the gradebook."
)
@click.option("--roster", type=EXISTING, help="A class list, as CSV, which may name teams.")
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

    Run it again to resume, to add late work, or after you correct the solution.
    """
    from labkit.course.master import read_lab
    from labkit.grading.batch import Options, grade_class
    from labkit.grading.concerns import concerns

    students, changes, notices = grade_class(read_lab(lab), submissions, out, Options(**options))
    graded = sum(bool(student.answers) for student in students)
    needing = len(concerns(students))
    _say(f"Graded {graded} of {len(students)}; {needing} to look at in {out / 'report.html'}")
    if changes:
        _say(f"{len(changes)} of the scores changed:")
    for change in changes[:MOST_CHANGES]:
        _say(f"  {change}")
    if len(changes) > MOST_CHANGES:
        _say(f"  The report lists the other {len(changes) - MOST_CHANGES}.")
    for notice in notices:
        _say(notice)
    _say(f"To see the answers and mark them: labkit mark {out}")


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option("--no-browser", is_flag=True, help="Only print the desk's address.")
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the first free from 8890.")
def mark(folder: Path, no_browser: bool, port: int | None) -> None:
    """Open the marking desk on DIR, an --out folder of labkit grade."""
    from labkit.grading.desk.app import serve

    serve(folder, open_browser=not no_browser, port=port, say=_say)


def _say(text: str) -> None:
    """A file's name could hold codes that would steer the terminal."""
    click.echo("".join(letter if letter.isprintable() else "?" for letter in text))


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
