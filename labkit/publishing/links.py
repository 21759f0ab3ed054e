"""Finding the links and pictures that would be broken once published."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from urllib.parse import quote

from labkit.course.files import attachment_names, links, publishable
from labkit.course.markdown import to_html, without_comments
from labkit.course.master import Lab
from labkit.course.references import lab_name
from labkit.publishing.pairing import pasted_pictures

# Markdown leaves such a link as text, in JupyterLab too.
_WITH_A_SPACE = re.compile(r"<code\b.*?</code>|\]\(([^()<>\n]* [^()<>\n]*\.\w{2,5})\)", re.DOTALL)


def broken_links(lab: Lab, labs: Container[str]) -> Iterator[str]:
    """Each fault, with its line. ``labs`` are the names of the labs that it may refer to."""
    pictures = pasted_pictures(lab)
    for cell in lab.cells:
        if cell.kind == "markdown":
            yield from broken_in(
                cell.source, lab.path, cell.line, labs, pictures.get(cell.line, {})
            )


def broken_in(
    markdown: str, path: Path, line: int, labs: Container[str], pasted: Container[str] = ()
) -> Iterator[str]:
    """The faults in Markdown that starts on this line of this file."""
    faults = {
        name: f"The pasted picture {name} is not in the paired notebook. Paste it again."
        for name in attachment_names(markdown)
        if name not in pasted
    }
    for name in links(markdown):
        if lab_name(name) in labs:
            continue
        if not (path.parent / name).is_file():
            faults[name] = f"Broken link: there is no file {name}."
        elif not publishable(path.parent, [name]):
            faults[name] = (
                f"{name} cannot be published. A linked file must be in or below this file's "
                "folder, and must not be hidden, held out or a copy of a master."
            )
    if re.search(r"\]\([^)]* ", markdown):
        for name in filter(None, _WITH_A_SPACE.findall(to_html(without_comments(markdown)))):
            faults[name] = f"Broken link: write each space as %20, as in ({quote(name)})."
    for name, fault in faults.items():
        place = max(markdown.find(name), markdown.find(quote(name)), 0)
        lines_above = markdown.count("\n", 0, place)
        yield f"{path}:{line + lines_above}: {fault}"
