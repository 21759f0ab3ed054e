import os
import shutil
import sys

import pytest
from hypothesis import settings

os.environ.setdefault("MPLBACKEND", "Agg")
# The tests already run on every core, and BLAS threads would fight them for it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if sys.platform == "win32":  # Wine lacks CopyFile2, and shutil can copy without it
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def page():
    """A Chromium tab that can reach files and this machine, and nothing else."""
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    chromium = next(filter(None, map(shutil.which, names)), None)
    if not chromium:
        pytest.skip("needs Chromium or Chrome on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[offline])
        yield browser.new_page(viewport={"width": 1280, "height": 720})
        browser.close()
