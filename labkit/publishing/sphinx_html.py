"""Running Sphinx on the site's pages, again only for those that have changed."""

import io
import json
import re
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

from labkit.course.term import Course
from labkit.course.wheel import fingerprint
from labkit.errors import LabkitError
from labkit.publishing.copies import Files
from labkit.publishing.rendering import TEMPLATES, math_font

PACKAGES = ["sphinx", "myst-nb", "sphinx-book-theme", "pydata-sphinx-theme"]
STYLE = TEMPLATES / "site.css"
SETTINGS: dict[str, Any] = {
    "extensions": ["myst_nb", "sphinx_copybutton", "sphinx.ext.autodoc", "sphinx.ext.githubpages"],
    "nb_execution_mode": "off",
    "autodoc_typehints": "none",
    "add_module_names": False,
    "smartquotes": False,
    "copybutton_selector": ":is(.cell_input, .fenced) pre",
    "html_theme": "sphinx_book_theme",
    "html_theme_options": {
        "use_download_button": False,
        "use_fullscreen_button": False,
        "navbar_persistent": [],
    },
    "html_context": {"default_mode": "auto"},
    "html_css_files": [STYLE.name],
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
    "html_domain_indices": False,
}


def html_files(course: Course, sources: Files, contents: str, cache: Path) -> Files:
    """The pages as HTML, with the theme's files. ``contents`` is what every sidebar shows."""
    settings = SETTINGS | {"project": course.title, "html_title": course.title}
    settings |= {"author": course.author, "html_baseurl": course.url}
    settings["html_static_path"] = [str(STYLE), str(math_font())]
    # When a page goes, start afresh: nothing of it may stay behind.
    plan = json.dumps([settings, contents, [*map(version, PACKAGES)], fingerprint()])
    record, html = cache / "plan.json", cache / "html"
    if cache.exists() and not (record.is_file() and record.read_text("utf-8") == plan):
        shutil.rmtree(cache)
    changed = {cache / "source" / name: content for name, content in sources.items()}
    changed = {p: c for p, c in changed.items() if not p.is_file() or p.read_bytes() != c}
    if changed:
        record.unlink(missing_ok=True)  # until the build has finished
        for path, content in changed.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        _run_sphinx(cache, settings)
        record.write_text(plan, encoding="utf-8")
    paths = [path for path in sorted(html.rglob("*")) if path.is_file()]
    return _without_leftovers(
        {path.relative_to(html).as_posix(): path.read_bytes() for path in paths}
    )


def _run_sphinx(cache: Path, settings: dict[str, Any]) -> None:
    from sphinx.application import Sphinx  # slow to import, and often not needed
    from sphinx.errors import SphinxError
    from sphinx.util.docutils import docutils_namespace, patch_docutils

    source, html, doctrees = (cache / name for name in ("source", "html", "doctrees"))
    own = json.loads(json.dumps(settings))  # the theme changes them
    try:
        with patch_docutils(), docutils_namespace():
            Sphinx(source, None, html, doctrees, "html", own, None, io.StringIO()).build()
    except SphinxError as error:
        raise LabkitError(f"Sphinx could not build the site: {error}") from error


def _without_leftovers(files: Files) -> Files:
    """Sphinx keeps the figures and search words of a cell that has since been made private."""
    start, _, rest = files["searchindex.js"].partition(b"(")
    index = json.loads(rest.removesuffix(b")"))
    for kind in ("terms", "titleterms"):
        index[kind] = {word: pages for word, pages in index[kind].items() if pages != []}
    files["searchindex.js"] = b"%s(%s)" % (start, json.dumps(index, sort_keys=True).encode())
    text = b"".join(content for name, content in files.items() if name.endswith(".html"))
    shown = {name.decode() for name in re.findall(rb"_images/[\w.]+", text)}
    return {
        name: content
        for name, content in files.items()
        if (name in shown or not name.startswith("_images/"))
        and not name.endswith((".map", ".po", ".mo", ".buildinfo", ".bak"))  # no browser's concern
    }
