"""The running labkit as a wheel, made from its installed files with no build tool or network."""

import base64
import hashlib
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

from labkit.course.writing import zipped
from labkit.paths import DATA

DISTRIBUTION = "labkit-course"
PACKAGE = Path(__file__).parent.parent
TAG = "py3-none-any"


def wheel_name() -> str:
    return f"labkit_course-{version(DISTRIBUTION)}-{TAG}.whl"


def wheel_address(site: str) -> str:
    return f"{site.removesuffix('index.html').rstrip('/')}/{wheel_name()}"


@cache
def fingerprint() -> str:
    """Changes with any of labkit's files, and so with anything that it renders."""
    return _hash(wheel())


@cache
def wheel() -> bytes:
    """It has the data sets but not the bundled labs, whose solutions a term may be holding back."""
    files = {
        name: file for name, file in _files(PACKAGE, "labkit").items() if "/bundled/" not in name
    }
    files |= _files(DATA, "labkit/bundled/data")
    contents = {name: file.read_bytes() for name, file in files.items()}
    installed, about = distribution(DISTRIBUTION), wheel_name().replace(f"-{TAG}.whl", ".dist-info")
    for name in ("METADATA", "entry_points.txt"):
        contents[f"{about}/{name}"] = (installed.read_text(name) or "").encode()
    contents[f"{about}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: labkit\nRoot-Is-Purelib: true\nTag: {TAG}\n".encode()
    )
    rows = [f"{name},sha256={_hash(content)},{len(content)}" for name, content in contents.items()]
    contents[f"{about}/RECORD"] = "\n".join([*rows, f"{about}/RECORD,,\n"]).encode()
    return zipped(contents)


def _files(folder: Path, inside: str) -> dict[str, Path]:
    return {
        f"{inside}/{file.relative_to(folder).as_posix()}": file
        for file in sorted(folder.rglob("[!.]*"))
        if file.is_file() and file.suffix != ".pyc"
    }


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
