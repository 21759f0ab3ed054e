"""``labkit new``: a lab or a course to start from."""

from pathlib import Path

from labkit.errors import LabkitError

TEMPLATES = Path(__file__).parent / "templates"


def new_lab(path: Path, source: str | None = None) -> None:
    """Write the starter lab to ``path``, or a copy of another lab and all its files."""
    files = _copy(source, path) if source else {path: (TEMPLATES / "master.txt").read_bytes()}
    _write(files, must_be_new=[path, path.with_suffix(".ipynb")])


def new_course(folder: Path) -> None:
    """Write a plan, a syllabus and a starter lab."""
    names = {"course.toml": "course.toml", "index.md": "index.md", "my-lab.py": "master.txt"}
    files = {folder / name: (TEMPLATES / template).read_bytes() for name, template in names.items()}
    _write(files, must_be_new=[*files, folder / "my-lab.ipynb"])


def _copy(source: str, path: Path) -> dict[Path, bytes]:
    from labkit.course.files import linked_files  # slow, and the starter needs none of it
    from labkit.course.master import read_lab

    lab = read_lab(source)
    folder = lab.path.parent
    names = [*lab.files, *lab.held_out, *linked_files(folder, lab.prose)]
    files = {path.parent / name: (folder / name).read_bytes() for name in names}
    if lab.paired.exists():
        files[path.with_suffix(".ipynb")] = lab.paired.read_bytes()
    return files | {path: lab.path.read_bytes()}  # last, as JupyterLab wants it to be the newer


def _write(files: dict[Path, bytes], must_be_new: list[Path]) -> None:
    differing = [path for path in files if path.exists() and path.read_bytes() != files[path]]
    for path in must_be_new + differing:
        if path.exists():
            raise LabkitError(f"{path} exists already. Choose another name or folder.")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
