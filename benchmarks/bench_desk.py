"""The marking desk: the wait for the next answer, in a class of 3,000 and in one of 30.

One step saves a comment and fetches the next answer's page, as the browser does.
"""

import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.harness import Case
from tests.grading.classroom import HOMEWORK, WORDS, notebook, zipped

LABKIT = [sys.executable, "-m", "labkit"]


def open_desk(folder: Path, size: int, stack: ExitStack):
    """Grade a class and start its desk. Returns a function that takes one step."""
    work = {
        f"student-{number:04}.ipynb": notebook(words=f"No flipper is *under* ${number}$ mm.")
        for number in range(size)
    }
    folder.mkdir()
    (folder / "hw.py").write_text(HOMEWORK, encoding="utf-8")
    (folder / "class.zip").write_bytes(zipped(work))
    grade = [*LABKIT, "grade", "hw.py", "class.zip", "--out", "marks", "--unconfined"]
    subprocess.run(grade, cwd=folder, check=True, capture_output=True)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    desk = subprocess.Popen([*LABKIT, "mark", "marks", "--no-browser"], cwd=folder, **pipes)
    stack.enter_context(desk)
    stack.callback(desk.kill)
    address = re.search(r"http://\S+", desk.stdout.readline())[0]
    browser = build_opener(HTTPCookieProcessor(), ProxyHandler({}))

    def fetch(url, form=None):
        with browser.open(url, form and urlencode(form).encode()) as response:
            return response.url, response.read().decode()

    url, page = fetch(address.replace("?", f"/question/{WORDS}?"))

    def step():
        nonlocal url, page
        form = dict(re.findall(r'name="(_xsrf|version)" value="([^"]*)"', page))
        url, page = fetch(url, form | {"action": "next", "comment": "Say where the data lie."})

    return step


def cases():
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        small, large = (open_desk(Path(name, str(size)), size, stack) for size in (30, 3000))
        peers = {"a class of 30": small}
        yield Case("The next answer", "3,000 students", large, peers, 1 / 1.5, in_process=False)
