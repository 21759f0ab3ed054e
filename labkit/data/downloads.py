"""The data sets that labkit does not ship: where they are kept, fetching them and checking them."""

import hashlib
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from labkit.errors import LabkitError

TIMEOUT_SECONDS = 20


class DataUnavailableError(LabkitError):
    """A data set that has to be downloaded is not on this machine, and could not be fetched."""


def local_path(name: str) -> Path:
    """Where a downloaded set belongs: in ``LABKIT_DATA`` if that is set, else the user's cache."""
    if folder := os.environ.get("LABKIT_DATA"):
        return Path(folder, f"{name}.csv").expanduser()
    import pooch

    return Path(pooch.os_cache("labkit"), f"{name}.csv")


def fingerprint(frame: pd.DataFrame) -> str:
    """A hash of the values, which quoting, line endings and 3 against 3.0 do not change."""
    numbers = dict.fromkeys(frame.select_dtypes("number"), float)
    values = frame.astype(numbers).round(6).to_dict("list")
    return hashlib.sha256(repr(values).encode()).hexdigest()


def addresses(entry: dict[str, Any]) -> list[str]:
    """Where a catalog entry's file is published, in the order to try."""
    return [entry["url"], *entry.get("mirrors", [])]


def downloaded_frame(name: str, entry: dict[str, Any]) -> pd.DataFrame:
    """The verified data of a catalog entry that has a ``url``, fetched first if need be."""
    path = local_path(name)
    member = f", take {entry['member']} out of it," if "member" in entry else ""
    remedy = f"Get {' or '.join(addresses(entry))}{member} and save it as {path}"
    if not path.is_file():
        if os.environ.get("LABKIT_DATA"):
            raise DataUnavailableError(
                f"The folder that LABKIT_DATA names has no {path.name}. {remedy}, "
                "or unset LABKIT_DATA to have it downloaded."
            )
        for url in addresses(entry):
            try:
                return _fetch(url, entry, path)
            except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
                cause = error if isinstance(error, LabkitError) else type(error).__name__
        raise DataUnavailableError(f"The {name} data could not be downloaded ({cause}). {remedy}")
    try:
        return _verified(path, entry)
    except (OSError, ValueError):
        raise LabkitError(f"{path} is altered or damaged. {remedy}") from None


def _fetch(url: str, entry: dict[str, Any], path: Path) -> pd.DataFrame:
    """Download beside ``path``, so that only a whole and verified file ever takes its name."""
    import pooch

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        file = Path(folder, "download")
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, str(file), None)
        if "member" in entry:
            with zipfile.ZipFile(file) as archive:
                file = Path(archive.extract(entry["member"], folder))
        frame = _verified(file, entry)
        file.replace(path)
    return frame


def _verified(path: Path, entry: dict[str, Any]) -> pd.DataFrame:
    frame = pd.read_csv(path)
    if fingerprint(frame) != entry["fingerprint"]:
        raise LabkitError("the server sent something other than the published values")
    return frame
