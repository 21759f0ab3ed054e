"""Finding near-identical prose and unusual shared code. It is for a person to look at."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from labkit.course.master import Lab
from labkit.grading.results import Answer
from labkit.grading.store.answers import read_answers
from labkit.grading.store.database import Store

RUN = 4  # words in a row that make one piece of prose
LEAST_RUNS = 12  # that two answers must share: about a sentence
LEAST_CHARACTERS = 100  # of code that two answers must share, in three lines or more
SHARE = 0.6  # of the shorter answer
MOST_HOLDERS = 8  # a piece that more students have is common, as is one that a tenth have


def record_similar(store: Store, lab: Lab) -> None:
    given = "\n".join(cell.source for cell in lab.cells)
    known = set(_runs(given)) | set(_lines(given))
    store.query("DELETE FROM similar")
    for exercise in lab.exercises:
        answers = read_answers(store, "exercise = ? AND position IS NOT NULL", exercise.name)
        for first, second in _pairs(answers, known, exercise.written):
            store.query("INSERT INTO similar VALUES (NULL, ?, ?, ?)", exercise.name, first, second)


def _pairs(answers: list[Answer], known: set[str], is_prose: bool) -> Iterator[tuple[int, int]]:
    """Pairs that link each set of similar answers. A set of five needs four, and not ten."""
    pieces = {answer.submission: _pieces(answer) - known for answer in answers}
    holders = defaultdict(list)
    for submission, own in pieces.items():
        for piece in own:
            holders[piece].append(submission)
    most = max(3, min(MOST_HOLDERS, len(answers) // 10))
    shared: Counter[tuple[int, int]] = Counter()
    for submissions in holders.values():
        if len(submissions) <= most:
            shared.update(combinations(sorted(submissions), 2))
    shown = set()
    for (first, second), count in sorted(shared.items()):
        if is_prose:
            is_long = count >= LEAST_RUNS
        else:
            is_long = (
                count >= 3 and len("".join(pieces[first] & pieces[second])) >= LEAST_CHARACTERS
            )
        is_most = count >= SHARE * min(len(pieces[first]), len(pieces[second]))
        if is_long and is_most and second not in shown:
            shown.add(second)
            yield first, second


def _pieces(answer: Answer) -> set[str]:
    if answer.question.written:
        return set(_runs(answer.response.text))
    return {line for _, source in answer.response.cells for line in _lines(source)}


def _runs(text: str) -> list[str]:
    words = re.findall(r"\w+", text.casefold())
    return [" ".join(words[at : at + RUN]) for at in range(len(words) - RUN + 1)]


def _lines(code: str) -> list[str]:
    lines = ("".join(line.split()).replace("'", '"') for line in code.split("\n"))
    return [line for line in lines if len(line) > 5 and not line.startswith("lk.check(")]
