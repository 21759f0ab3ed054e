"""The launcher names what stands in its way, and the pinned versions agree with the bounds."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import launch


def pins(name):
    lines = (launch.ROOT / name).read_text(encoding="utf-8").splitlines()
    found = [Requirement(line) for line in lines if not line.startswith("#")]
    return {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in found}


def requirements():
    project = tomllib.loads((launch.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    found = map(Requirement, project["dependencies"] + extras)
    return {canonicalize_name(one.name): one.specifier for one in found}


def test_a_python_without_ensurepip_is_told_which_package_to_install(monkeypatch):
    monkeypatch.setattr(launch, "find_spec", lambda name: None if name == "ensurepip" else name)
    assert "apt install python3." in launch.find_obstacle()


@pytest.mark.parametrize(("allowed", "expected"), [(False, True), (True, False)])
def test_a_long_path_is_refused_only_where_windows_would(monkeypatch, allowed, expected):
    monkeypatch.setattr(launch, "ROOT", Path("folder" * 20))
    monkeypatch.setattr(launch, "allows_long_paths", lambda: allowed)
    assert ("too long" in launch.find_obstacle()) == expected


def test_every_requirement_is_pinned_within_its_bounds_and_without_an_address():
    pinned = pins(launch.CONSTRAINTS)
    assert [name for name, bounds in requirements().items() if pinned[name] not in bounds] == []
    assert "://" not in (launch.ROOT / launch.CONSTRAINTS).read_text(encoding="utf-8")


def test_installing_on_colab_upgrades_nothing():
    bounds = requirements()
    shared = {name: version for name, version in pins(".ci/colab.txt").items() if name in bounds}
    assert len(shared) > 10
    assert [name for name, version in shared.items() if version not in bounds[name]] == []
