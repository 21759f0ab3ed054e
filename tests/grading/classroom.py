"""A small homework, synthetic students' work for it, and a marker who works through the store."""

import csv
import io
import json
import zipfile
from contextlib import nullcontext
from pathlib import Path

from labkit.course.master import read_lab
from labkit.grading import batch
from labkit.grading.marking import mark
from labkit.grading.replay import make_scheme
from labkit.grading.results import Decision
from labkit.grading.store.answers import decide
from labkit.grading.store.opening import open_to_mark
from labkit.grading.students import read_class

FORMAT_1 = Path(__file__).parent / "format1"
# Two points for extra_mass, one for units and one for WORDS.
HOMEWORK = (FORMAT_1 / "hw.txt").read_text(encoding="utf-8")
WORDS = "intercept_in_words"
FIT = 'import labkit as lk\nfit = lk.lm("body_mass_g ~ flipper_length_mm", lk.load("penguins"))'
SLOPE = 'fit.coef["flipper_length_mm"]'


def notebook(mass=f"10 * {SLOPE}", units='"b"', words="", more=()):
    """Right, but for what is given. ``more`` are further cells."""
    code = [FIT, f"extra_mass = {mass}", f"units = {units}"]
    cells = [{"cell_type": "code", "source": source} for source in code]
    cells.append(text(f"**Your answer (`{WORDS}`):**\n\n{words}"))
    return json.dumps({"cells": [*cells, *more]})


def text(source, **rest):
    return {"cell_type": "markdown", "source": source, **rest}


RIGHT, SLIP, WRONG = notebook(), notebook(SLOPE), notebook(SLOPE, '"a"')


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2027, 1, 1, 9, 0, 0)), content)
    return buffer.getvalue()


def read_csv(path, sep=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=sep))


def write_csv(path, rows, sep=",", encoding="utf-8-sig"):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=sep)
        writer.writeheader()
        writer.writerows(rows)


class Classroom:
    """Grades as the command does. But tests share the runs of equal code, which take the time."""

    schemes, marks = {}, {}

    def __init__(self, folder, launcher, monkeypatch):
        self.folder, self.out, self.runs = folder, folder / "marks", 0
        self.master = folder / "course" / "hw.py"
        self.master.parent.mkdir()
        self.revise("", "")

        def shared_scheme(lab, launcher, seed, **_):
            code = tuple(cell.source for cell in lab.cells if cell.kind == "code")
            if code not in self.schemes:
                self.schemes[code] = make_scheme(lab, launcher, 1, wanted=[1] * 5)
            return self.schemes[code]

        def shared_mark(cells, scheme, *rest):
            self.runs += 1
            key = id(scheme), tuple(cells.items())
            if key not in self.marks:
                self.marks[key] = mark(cells, scheme, *rest)
            return self.marks[key]

        monkeypatch.setattr(batch, "Launcher", lambda **_: nullcontext(launcher))
        monkeypatch.setattr(batch, "make_scheme", shared_scheme)
        monkeypatch.setattr(batch, "mark", shared_mark)

    def revise(self, old, new):
        assert old in HOMEWORK
        self.master.write_text(HOMEWORK.replace(old, new), encoding="utf-8")

    def grade(self, files, **options):
        """``files`` are a zip's contents, or a path. A gradebook or a roster is given as text."""
        source = files
        if isinstance(files, dict):
            source = self.folder / "download.zip"
            source.write_bytes(zipped(files))
        for name in {"gradebook", "roster"} & options.keys():
            (self.folder / f"{name}.csv").write_text(options[name], encoding="utf-8")
            options[name] = self.folder / f"{name}.csv"
        lab, options = read_lab(self.master), batch.Options(jobs=1, **options)
        students, self.changes, notices = batch.grade_class(lab, source, self.out, options)
        self.notices = " ".join(notices)
        return {student.label: student.score for student in students}

    def students(self):
        with open_to_mark(self.out) as store:
            return {student.label: student for student in read_class(store)}

    def decide(self, student, exercise, **decision):
        answer = self.students()[student].answers[exercise]
        with open_to_mark(self.out) as store, store.transaction():
            decide(store, answer, Decision(**decision), "marker-1")

    def column(self, name, file="gradebook-filled.csv", sep=","):
        return [row[name] for row in read_csv(self.out / file, sep)]

    def page(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def zip_names(self):
        with zipfile.ZipFile(self.out / "feedback.zip") as archive:
            return sorted(archive.namelist())
