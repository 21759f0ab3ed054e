import io
import re
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pooch
import pytest

import labkit as lk
from labkit.data import catalog
from labkit.data.downloads import DataUnavailableError, downloaded_frame, fingerprint
from labkit.paths import DATA
from tests.support import outside_file

SHIPPED = sorted(path.stem for path in DATA.glob("*.csv"))
CSV = b"x,g\n1,a\n2.5,b\n"


def test_every_file_is_in_the_catalog():
    assert sorted(lk.datasets().query("not download").index) == SHIPPED


@pytest.mark.parametrize("name", SHIPPED)
def test_a_set_matches_its_codebook_and_loses_no_value(name):
    data, codebook = lk.load(name), lk.codebook(name)
    assert data.shape == tuple(lk.datasets().loc[name, ["rows", "columns"]])
    assert list(data) == list(codebook.index)
    cells = pd.read_csv(DATA / f"{name}.csv", dtype=str, na_filter=False)[list(data)]
    assert (data.isna().to_numpy() == (cells == "NA").to_numpy()).all()
    readme = (DATA / "README.md").read_text(encoding="utf-8")
    assert all(f"| `{row.Index}` | {row.meaning} |" in readme for row in codebook.itertuples())


def test_each_load_is_a_fresh_copy():
    first = lk.load("penguins")
    first.loc[0, ["species", "year"]] = ["Gentoo", 1900]
    assert lk.load("penguins").loc[0, ["species", "year"]].tolist() == ["Adelie", 2007]


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(lk.LabkitError, match="Did you mean 'uscrime'"):
        lk.load("UScrime")


@pytest.mark.parametrize("name", ["obesity", "admissions"])
def test_the_real_downloads_pass_their_check(name):
    outside_file(name)
    assert catalog.is_available(name)
    data = lk.load(name)
    assert list(data) == list(lk.codebook(name).index)
    assert data.notna().all(axis=None)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("LABKIT_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
    return tmp_path / "labkit"


@pytest.fixture
def server(cache):
    """A loopback server that sends its `body`, and counts its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.status, server.requests = CSV, 200, 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def entry(port, **more):
    values = pd.DataFrame({"x": [1, 2.5], "g": ["a", "b"]})
    return {"url": f"http://127.0.0.1:{port}/toy", "fingerprint": fingerprint(values), **more}


def test_a_set_is_downloaded_once_and_checked_by_its_values(server):
    server.body = b'"x","g"\r\n1.0,"a"\r\n2.50,"b"\r\n'
    for _ in range(2):
        assert downloaded_frame("toy", entry(server.server_port))["x"].tolist() == [1, 2.5]
    assert server.requests == 1


def test_a_set_is_taken_out_of_its_archive(server, cache):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner.csv", CSV)
    server.body = packed.getvalue()
    downloaded_frame("toy", entry(server.server_port, member="inner.csv"))
    assert [path.read_bytes() for path in cache.iterdir()] == [CSV]


@pytest.mark.parametrize(
    ("status", "body", "more"),
    [
        (200, b"x,g\n1,a\n2.6,b\n", {}),
        (200, b"x,g\n2.5,b\n1,a\n", {}),
        (200, b"<html>Sign in to the wifi</html>", {}),
        (200, b"", {}),
        (200, CSV, {"member": "inner.csv"}),
        (404, CSV, {}),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(server, cache, status, body, more):
    server.status, server.body = status, body
    with pytest.raises(DataUnavailableError):
        downloaded_frame("toy", entry(server.server_port, **more))
    assert not list(cache.iterdir())


def test_offline_says_where_to_get_the_file_and_where_to_put_it(cache):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        toy = entry(closed.getsockname()[1])
    with pytest.raises(DataUnavailableError) as error:
        downloaded_frame("toy", toy)
    assert toy["url"] in str(error.value) and str(cache / "toy.csv") in str(error.value)
    (cache / "toy.csv").write_bytes(CSV)
    assert len(downloaded_frame("toy", toy)) == 2
    assert not catalog.is_available("obesity") and catalog.is_available("penguins")


def test_labkit_data_is_never_downloaded_to_or_overwritten(server, tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_DATA", str(tmp_path))
    with pytest.raises(DataUnavailableError, match="LABKIT_DATA"):
        downloaded_frame("toy", entry(server.server_port))
    (tmp_path / "toy.csv").write_text("x,g\n9,a\n")
    with pytest.raises(lk.LabkitError, match="altered"):
        downloaded_frame("toy", entry(server.server_port))
    assert (tmp_path / "toy.csv").read_text() == "x,g\n9,a\n" and server.requests == 0


def test_a_mirror_is_tried_when_the_first_address_fails(server):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        toy = entry(closed.getsockname()[1], mirrors=[entry(server.server_port)["url"]])
    assert len(downloaded_frame("toy", toy)) == 2 and server.requests == 1


def test_every_licence_is_an_spdx_expression_with_a_link():
    readme = (DATA / "README.md").read_text(encoding="utf-8")
    for row in lk.datasets().itertuples():
        assert re.fullmatch(r"[\w.-]+( OR [\w.-]+)*", row.licence)
        assert f"]({row.licence_url})" in readme


@pytest.mark.parametrize("name", ["mine.csv", Path("mine.csv")])
def test_a_file_name_is_sent_to_read_table(name):
    with pytest.raises(lk.LabkitError, match=r"write lk.read_table\('mine.csv'\)"):
        lk.load(name)
