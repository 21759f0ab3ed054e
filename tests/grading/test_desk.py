"""The marking desk, in a real browser. Set LABKIT_CLASS_SIZE to take a larger class through it."""

import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request
import zipfile
from contextlib import ExitStack

import pytest

from tests.grading.classroom import RIGHT, SLOPE, WORDS, notebook, read_csv, text

SIZE = int(os.environ.get("LABKIT_CLASS_SIZE", 12))
IS_LARGE = SIZE > 50
RUBRIC = {"Says that it is for a flipper of length 0": 1, "Says that this is outside the data": 1}
# Each kind of prose, the key that marks it, and its points once the second item is worth a half.
PROSE = [
    (
        "The value $\\hat{{y}}$ at length 0 lies far **outside** the {0} mm or more that we saw.",
        "f",
        1.5,
    ),
    ("It is the mass for a flipper of length 0, and not one of {0} mm.", "1", 1),
    ("We have no birds near there; the shortest flipper is about {0} mm.", "2", 0.5),
    ("The model is wrong by {0} g.", "0", 0),
]
# R: 10 * coef(lm(body_mass_g ~ flipper_length_mm)) is 496.86. The slip is given one point.
MASS = [(f"10 * {SLOPE}", 2), (SLOPE, 1), ("496.86", 0)]
ATTACK = (
    '<script>document.title = "ran"</script><img src=x onerror="document.title = \'ran\'">'
    '<button data-key="0" name="action" value="full">Press</button>'
)
SVG = '<svg xmlns="http://www.w3.org/2000/svg"><script>document.title = "ran"</script></svg>'


class Marker:
    """Presses keys and clicks, and counts them."""

    def __init__(self, page):
        self.page, self.keys, self.clicks = page, 0, 0

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.keys += len(keys)
        self.settle()

    def type(self, words):
        self.press(*words)

    def click(self, selector):
        self.page.locator(selector).first.click()
        self.clicks += 1
        self.settle()

    def settle(self):
        self.page.wait_for_load_state()
        self.page.wait_for_selector("html:not([aria-busy=true])")

    def sees(self, selector):
        return self.page.locator(selector).first.inner_text()

    def download(self, name, folder):
        with self.page.expect_download() as download:
            self.click(f"a[download]:has-text('{name}')")
        download.value.save_as(folder / name)
        return folder / name


@pytest.fixture
def start_desk(room):
    """Returns the process of ``labkit mark``, and the address that it printed."""
    with ExitStack() as stack:

        def start():
            command = [sys.executable, "-m", "labkit", "mark", room.out, "--no-browser"]
            environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(room.folder / "runtime")}
            desk = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
            stack.enter_context(desk)
            stack.callback(desk.kill)
            return desk, re.search(r"http://127\S+", desk.stdout.readline().decode())[0]

        yield start


def work_of(number):
    mass = MASS[number % 3][0] + f"  # student-{number:03}" * IS_LARGE
    return notebook(mass, '"a"' if number % 6 == 0 else '"b"', PROSE[number % 4][0].format(number))


def file_of(number, upload=5000, late=""):
    return f"student{number:03}{late}_{100 + number}_{upload + number}_hw.ipynb"


def mark_prose(marker):
    while "/answer/" in marker.page.url:
        prose = marker.sees(".writing")
        key = next(key for kind, key, _ in PROSE if prose.startswith(kind.split("{")[0][:9]))
        marker.press(key, "Enter")


def test_a_class_goes_from_a_canvas_zip_to_a_gradebook_and_feedback(
    room, page, start_desk, monkeypatch
):
    if IS_LARGE:
        monkeypatch.undo()  # every notebook is run, as the command runs it
    numbers = range(1, SIZE + 1)
    gradebook = "Student,ID,SIS Login ID,Section,hw (55)\n    Points Possible,,,,5.00\n"
    gradebook += "".join(f'"{n:03}, Student",{100 + n},s{n},A,\n' for n in [*numbers, SIZE + 1])
    master = room.master.read_text("utf-8").replace("written=True", f"written=True, {RUBRIC=}")
    master = master.replace("RUBRIC=", "rubric=")
    room.master.write_text(master.replace('units = "b"', 'units = "a"'), "utf-8")  # a slip
    room.grade({file_of(number): work_of(number) for number in numbers}, gradebook=gradebook)
    desk, address = start_desk()
    page.goto(address)
    marker = Marker(page)

    with page.expect_navigation():
        marker.press("Enter")
    assert "Why is that no cause for alarm?" in marker.sees(".asked")
    assert "far outside the data" in marker.sees(".asked")
    mark_prose(marker)
    assert marker.keys == 1 + 2 * SIZE and f"{SIZE} of {SIZE} scores are final" in marker.sees(
        "main"
    )

    # One decision for everyone who made the same slip, and one change to the rubric.
    marker.click("header a:has-text('Q1')")
    if "That is for 1 mm" not in marker.sees(".given"):
        marker.press("ArrowRight")
    assert f"{SIZE // 3} students gave this answer" in marker.sees(".given")
    marker.press("h", "c", *"Off by 10.", "Escape")
    marker.click("header a:has-text('Q3')")
    marker.click("summary:has-text('Edit the rubric')")
    marker.click("input[name=worth] >> nth=1")
    marker.press("Backspace", *"0.5", "Enter")

    # The desk is killed. Then come a regrade, a corrected solution and a late resubmission.
    desk.kill()
    desk.wait()
    marker.press("f")
    assert "Not saved" in marker.sees("#problem")
    desk, address = start_desk()
    room.grade({file_of(2): work_of(2)}, again=True)
    assert room.changes == []
    room.master.write_text(master, "utf-8")
    room.grade({file_of(2): work_of(2)})
    assert len(room.changes) == SIZE and all("The lab changed" in c.why for c in room.changes)
    resubmitted = notebook(words=PROSE[0][0].format(170))
    room.grade({file_of(2, 9000, "_LATE"): resubmitted})
    assert [(change.before, change.after) for change in room.changes] == [("1.5", "3.5")]

    page.goto(address)
    with page.expect_navigation():
        marker.press("Enter")
    assert "changed after it was marked" in marker.sees(".given")
    assert page.locator(".writing math").count() == 1
    mark_prose(marker)
    marker.click("a:has-text('Students')")
    marker.click("#penalty")
    marker.press(*"10%", "Enter")
    marker.click(f"a:has-text('{SIZE + 1:03}, Student')")
    marker.click("input[name=excused]")
    marker.click("a.home")
    marker.press("w")

    filled = read_csv(marker.download("gradebook-filled.csv", room.folder))
    expected = {n: MASS[n % 3][1] + (1 if n % 6 else 0) + PROSE[n % 4][2] for n in numbers}
    expected[2] = 5 - 0.5  # full marks, less a tenth
    assert [row["hw (55)"] for row in filled[1:]] == [f"{s:g}" for s in expected.values()] + ["EX"]
    with zipfile.ZipFile(marker.download("feedback.zip", room.folder)) as archive:
        assert len(archive.namelist()) == SIZE
        assert "student002_LATE_102_9002_feedback.html" in archive.namelist()
        assert "Off by 10." in archive.read("student001_101_5001_feedback.html").decode()
    print(f"{SIZE} students: {marker.keys} keystrokes and {marker.clicks} clicks")


def refused(request):
    with pytest.raises(urllib.error.HTTPError) as error:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    with error.value:
        return error.value.code


def test_two_markers_strangers_and_students_scripts(room, page, start_desk):
    outputs = [{"data": {"text/html": ATTACK}}, {"data": {"image/svg+xml": SVG}}]
    drawn = {"cell_type": "code", "source": "1", "outputs": outputs}
    pasted = text("![](attachment:a.svg)", attachments={"a.svg": {"image/svg+xml": SVG}})
    work = {f"s{n}.ipynb": notebook(words=f"{n} {ATTACK}", more=[pasted, drawn]) for n in (1, 2, 3)}
    roster = "name,login\nStudent One,s1\nStudent Four,s4\n"
    room.grade(work | {"mine.ipynb": RIGHT}, roster=roster)
    desk, address = start_desk()
    root = address.partition("/desk")[0]
    first, second = Marker(page), Marker(page.context.browser.new_page())
    for marker in (first, second):
        marker.page.goto(address)
        marker.page.goto(f"{root}/desk/question/{WORDS}")
    assert first.page.url != second.page.url  # each is sent to an answer of their own

    # Keys typed ahead of the server are kept, and a reload keeps a comment.
    answer = page.url
    first.press("h", "c", *"Half of it. 0")
    page.wait_for_selector("#state:has-text('Saved')")
    second.page.goto(answer)
    first.press(*"k", "Escape")
    page.reload()
    assert page.input_value("#comment") == "Half of it. 0k" and page.input_value("#points") == "0.5"
    second.press("0")
    assert "Not saved" in second.sees("#problem") and second.page.input_value("#points") == "0.5"
    second.press("Enter", "c", *"half")
    second.click(".suggestion:visible")
    second.press("Escape", "p", "7", "Enter")
    assert "not a number from 0 to 1" in second.sees("#problem")
    second.press("Backspace", "1", "Enter")
    marked = [s.answers[WORDS] for s in room.students().values() if s.answers]
    assert sorted(a.points for a in marked if a.comment == "Half of it. 0k") == [0.5, 1]

    first.click("button:has-text('Hide names')")
    assert not re.search(r"\bs\d\b", first.sees("body"))
    for path in (answer, "/desk/notebook/2", "/desk/feedback?key=submission+2"):
        page.goto(root + path.removeprefix(root))
        assert page.title() != "ran" and page.locator(".theirs img[src]").count()
        assert not page.locator(".theirs :is(script, button, svg, [onerror])").count()

    page.goto(f"{root}/desk/student?key=submission+1")
    page.fill("input[name=owner]", "Student Four")
    first.click("button:has-text('Give it to them')")
    assert room.students()["Student Four"].score == 3 and "mine" not in room.students()

    def counts(student):
        return room.students()[student].work.name

    page.fill("input[name=owner]", "s1")
    first.click("button:has-text('Share it with them')")
    for name in ("s1", "mine"):
        if counts("s1") != name:
            first.click("button:has-text('Count this one')")
        assert counts("s1") == name and counts("Student Four") == "mine"
    page.goto(f"{root}/desk/student?key=submission+4")
    first.click("button:has-text('Set it aside')")
    assert "s3" not in room.students()
    first.click("button:has-text('Bring back')")
    assert counts("s3") == "s3"

    assert refused(f"{root}/desk/files/grades.csv") == 403
    assert refused(address.replace("/desk", "/api/contents")) == 404
    assert refused(urllib.request.Request(address, headers={"Host": "example.invalid"})) == 403
    forged = page.request.post(
        answer, form={"action": "zero"}
    )  # with the cookie, but no XSRF token
    assert forged.status == 403
    if sys.platform != "win32":  # which cannot ask a process to end
        desk.terminate()
        assert b"are up to date" in desk.stdout.read()
        assert json.dumps(read_csv(room.out / "grades.csv")).count("Student Four") == 2
