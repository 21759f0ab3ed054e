"""What students and lecturers see, in a real browser."""

import base64
import json
import os
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
from PIL import Image

from labkit.course.master import read_lab
from labkit.publishing.building import build
from labkit.publishing.pairing import refresh
from tests.course.conftest import append, restamp

OVERFLOW = """() => {
    const slide = Reveal.getCurrentSlide(), edge = slide.parentElement.getBoundingClientRect();
    const parts = [...slide.querySelectorAll("h2, p, li, pre, img, table")];
    const boxes = parts.map(part => part.getBoundingClientRect());
    return Math.max(0, ...boxes.flatMap(box => [box.bottom - edge.bottom, box.right - edge.right]));
}"""


CODE_SIZES = """[...document.querySelectorAll(".is-code pre")]
    .map(code => parseFloat(getComputedStyle(code).fontSize))"""
PASTE = """(editor, picture) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(picture)], "image.png", {type: "image/png"}));
    editor.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""


def test_a_deck_presents_offline(course, tmp_path, page):
    Image.new("RGB", (900, 3000), "teal").save(course / "tall.png")
    items = "".join(f"# 1. item {number}\n" for number in range(40))
    heading = "A heading that goes on " * 4
    append(
        course / "trees.py", f"\n# %% [markdown]\n# ## {heading}\n#\n# ![](tall.png)\n#\n{items}"
    )
    restamp(course / "trees.py")
    build(course, tmp_path)
    page.goto((tmp_path / "slides" / "trees.html").as_uri())
    page.wait_for_function("Reveal.isReady()")
    shown, notes = [], []
    for number in range(page.evaluate("Reveal.getTotalSlides()")):
        page.evaluate(f"Reveal.slide({number}, 0, 9)")
        assert page.evaluate(OVERFLOW) <= 2
        shown.append(page.locator("section.present").inner_text())
        notes.append(page.evaluate("Reveal.getSlideNotes()") or "")
    assert "PRIVATE note" in "".join(notes) and "PRIVATE note" not in "".join(shown)
    assert "That is all" not in "".join(shown) and "\n59" in "".join(shown)
    question = next(n for n, text in enumerate(shown) if "What is the mean height?" in text)
    assert ".mean()" not in shown[question] and ".mean()" in shown[question + 1]
    assert "item 39" in shown[-1] and min(page.evaluate(CODE_SIZES)) > 18
    assert page.locator("math mfrac").count() == 1
    assert "Stouter trees" in page.locator(".fragment:has(img)").text_content()


@pytest.fixture
def jupyterlab(page, tmp_path):
    """The address of what `labkit start` launches, with its news and update checks off."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--LabApp.expose_app_in_browser=True",
    ]
    server = psutil.Popen(
        [sys.executable, "-m", "labkit", "start", tmp_path / "labs", *options],
        env=os.environ | dict.fromkeys(folders, str(tmp_path)),
        stdin=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + 120
        while not list(tmp_path.glob("jpserver-*-open.html")):
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        about = json.loads(next(tmp_path.glob("jpserver-*.json")).read_text(encoding="utf-8"))
        yield f"{about['url']}?token={about['token']}"
    finally:
        server.terminate()  # it stops its own kernels
        server.wait(60)


def test_a_student_reads_a_hint_and_then_passes(page, jupyterlab):
    page.set_default_timeout(90_000)
    page.set_viewport_size({"width": 1280, "height": 4000})  # JupyterLab draws only what is in view
    page.goto(jupyterlab)
    page.locator(".jp-RenderedMarkdown a[href*='05-logistic-regression']").click()
    cell = page.locator(".jp-CodeCell", has_text='lk.check("long_odds"')
    cell.locator(".cm-content").click()
    page.wait_for_function(
        "jupyterapp.shell.currentWidget.sessionContext.session?.kernel?.status == 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-above')")

    def answer(code):
        cell.locator(".cm-line").first.click()
        page.keyboard.press("End")
        page.keyboard.press("Shift+Home")
        page.keyboard.insert_text(f"long_odds = {code}")
        page.keyboard.press("Control+Enter")

    share = "measured.query('flipper_length_mm >= 200').chinstrap.mean()"
    answer(share)
    assert "probability" in cell.locator(".jp-OutputArea-output", has_text="✗").inner_text()
    answer(f"1 / (1 / {share} - 1)")
    assert "Correct" in cell.locator(".jp-OutputArea-output", has_text="✓").inner_text()
    assert not page.get_by_text("official Jupyter news").count()

    # An answer that raises does not stop the cells after it.
    answer("lk.glm('species ~ flipper', measured, 'binomial')")
    assert "Line 1" in cell.locator(".jp-OutputArea-output", has_text="LabkitError").inner_text()
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-below')")
    assert "left." in page.get_by_text("exercises done.").text_content()


def test_an_author_pastes_a_picture_and_verifies(page, jupyterlab, course, tmp_path, labkit):
    master = tmp_path / "labs" / "trees.py"
    for name in ("trees.py", "trees.csv"):
        master.with_name(name).write_bytes((course / name).read_bytes())
    os.utime(master, (0, 0))
    refresh(read_lab(master), lambda _: nbformat.read(course / "trees.ipynb", 4), print)
    Image.new("RGB", (12, 8), "teal").save(tmp_path / "sketch.png")
    picture = (tmp_path / "sketch.png").read_bytes()
    page.set_default_timeout(90_000)
    address = jupyterlab.replace("?", "lab/tree/trees.ipynb?reset&")

    page.goto(address)
    page.locator(".jp-Notebook h1").dblclick()
    editor = page.locator(".jp-MarkdownCell.jp-mod-active .cm-content")
    editor.click()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(" A sketch: ")
    editor.evaluate(PASTE, list(picture))
    page.wait_for_function(
        "jupyterapp.shell.currentWidget.content.activeCell.model.attachments.length"
    )
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    assert "verified" in labkit("verify", master).output

    page.goto(address)
    shown = page.locator(".jp-RenderedMarkdown p:has-text('A sketch') img[src^='data:']")
    assert shown.get_attribute("src").endswith(base64.b64encode(picture).decode())
