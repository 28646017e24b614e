import re
import shutil
from itertools import product
from urllib.request import urlopen

import pytest
from PIL import Image

from tests.support.parts import free_port
from watchlist.calibration.dataset import Dataset
from watchlist.errors import DataError
from watchlist.eval.export import export
from watchlist.eval.lfw import protocol
from watchlist.eval.lfw.protocol import Split

PEOPLE = {"Ann": 5, "Bo": 4, "Cy": 3, "Gus": 2, "Flo": 1, "Zed": 1}


@pytest.fixture
def lfw(tmp_path):
    for name, count in PEOPLE.items():
        (tmp_path / "lfw" / name).mkdir(parents=True)
        for number in range(1, count + 1):
            (tmp_path / "lfw" / name / f"{name}_{number:04}.jpg").touch()
    return tmp_path / "lfw"


def test_the_split_is_the_papers_also_from_the_folder_above(lfw):
    data = Dataset.read(lfw.parent)
    split = Split.of_lfw(data)
    assert split.counts == {"gallery": 6, "known": 3, "known_unknown": 3, "unknown": 2}
    assert split.training.sum() == 8


def test_a_missing_photo_or_another_layout_is_named(lfw):
    with pytest.raises(DataError, match="this is not LFW"):
        Split.of_lfw(Dataset.read(lfw / "Ann"))
    (lfw / "Ann/Ann_0002.jpg").unlink()
    with pytest.raises(DataError, match=r"Ann_0003\.jpg stands where LFW has Ann_0002\.jpg"):
        Split.of_lfw(Dataset.read(lfw))
    shutil.rmtree(lfw / "Ann")
    with pytest.raises(DataError, match="several people with four or more"):
        Split.of_lfw(Dataset.read(lfw))


def test_the_download_is_checked_and_unpacked(lfw, tmp_path, monkeypatch):
    from watchlist.download import sha256

    archive = tmp_path / shutil.make_archive(tmp_path / "lfw", "gztar", tmp_path, "lfw")
    monkeypatch.setattr(protocol, "LFW_URL", archive.as_uri())
    with pytest.raises(DataError, match="wrong hash"):
        protocol.fetch_lfw(tmp_path / "cache")
    monkeypatch.setattr(protocol, "LFW_SHA256", sha256(archive))
    assert Dataset.read(protocol.fetch_lfw(tmp_path / "cache")).names == sorted(PEOPLE)


@pytest.mark.parts
def test_the_protocol_on_a_slice_of_lfw(site, data, tmp_path):
    folder = shutil.copytree(data / "lfw-sample", tmp_path / "lfw", copy_function=shutil.copyfile)
    Image.new("RGB", (250, 250)).save(sorted(folder.glob("*/*_0004.jpg"))[0])
    options = ["--html", tmp_path / "report.html", "--metrics-file", tmp_path / "eval.prom"]
    cache = ["--cache", tmp_path / "cache"]
    (report,) = site.json("eval", "lfw", folder, *options, *cache)
    rows = {(row["method"], row["template"], row["probes"]): row for row in report["results"]}
    assert list(rows) == list(
        product(["cos", "lda", "evm", "daemon"], ["max", "avg"], ["O1", "O2", "O3"])
    )
    assert (report["complete"], report["undetected"]) == (False, 1)
    for method in ("cos", "evm", "daemon"):
        row = rows[method, "avg", "O3"]
        assert 0.95 < row["dir"]["0.01"] <= row["rank1"] <= 1 - 1 / report["counts"]["known"]
        assert (
            row["dir_interval"]["0.01"][0] <= row["dir"]["0.01"] <= row["dir_interval"]["0.01"][1]
        )
        assert row["dir"]["0.001"] is None
    assert all(row["rank1"] > 0.5 for row in report["variants"] + report["sweeps"]["tau"])
    assert (
        re.findall(r'src="(.{14})', (tmp_path / "report.html").read_text())
        == ["data:image/png"] * 2
    )
    assert "doubtful" not in (tmp_path / "report.html").read_text()
    assert 'watchlist_eval_dir{far="0.01",method="evm"' in (tmp_path / "eval.prom").read_text()
    again = site("eval", "lfw", folder, *cache)
    assert "not the whole of LFW" in again.stderr
    assert f"{rows['lda', 'max', 'O2']['dir']['0.1']:.2%}" in again.stdout


@pytest.mark.parts
def test_metrics_reach_a_pushgateway(parts):
    address = f"127.0.0.1:{(port := free_port())}"
    parts.run(
        "prometheus-pushgateway",
        f"--web.listen-address={address}",
        "--persistence.file=",
        port=port,
    )
    export("calibrate", [("found", {"kind": "stills"}, 0.5)], None, address)
    with urlopen(f"http://{address}/metrics") as answer:
        assert re.search(
            r'watchlist_calibrate_found\{.*kind="stills"\} 0.5', answer.read().decode()
        )
