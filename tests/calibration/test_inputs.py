"""Folders and group files, as users make them."""

import pytest

from watchlist.calibration.dataset import Dataset, held_out
from watchlist.calibration.groups import read_groups
from watchlist.cli.datasets import embedding_cache
from watchlist.errors import DataError

NAMES = ["1.jpg", "2.JPG", "Zoë"]


def make(root, *files):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
    return Dataset.read(root)


def test_a_flat_folder_has_one_person_for_each_photo(tmp_path):
    data = make(tmp_path, "unpacked/1.jpg", "unpacked/2.jpg", "unpacked/groups.csv", ".DS_Store")
    assert (data.names, data.counts.tolist()) == (["1.jpg", "2.jpg"], [1, 1])


def test_staff_named_in_lfws_way_are_held_out_and_never_cached(tmp_path):
    data = make(tmp_path, *(f"staff{n}/staff{n}_0001.jpg" for n in range(300)))
    assert 70 < held_out(data).sum() < 130
    assert embedding_cache(None, data) is None


@pytest.mark.parametrize(
    "text",
    [
        "file,group,same_as\n1.jpg,A b,2.JPG\n2.JPG,A b,\nZoë,C,\n9.jpg,D,1.jpg\n",
        "\ufeffGroup;Same as;File\r\nA b;2.jpg;train\\1.jpg\r\n\r\na  B;;train/2.jpg\r\nC;;ZOË\r\n",
        "Our people\n\nphoto\tgroup\tsame_as\n1.jpg\tA b\t2.jpg|7.jpg\n2.jpg\tA b\nZoe\u0308\tC\n",
    ],
)
def test_groups_are_read_however_they_were_saved(tmp_path, text):
    (tmp_path / "g.csv").write_text(text)
    groups = read_groups(tmp_path / "g.csv", NAMES)
    assert groups.group == {"1.jpg": "A b", "2.jpg": "A b", "zoë": "C"}
    assert groups.repeats == [("1.jpg", "2.jpg")]


def test_a_subgroup_is_one_however_it_is_spelt(tmp_path):
    (tmp_path / "g.csv").write_text(
        "file_name,group,Sub-group\n1.jpg,A,Over 50\n2.jpg,A,over  50 \nZoë,A,"
    )
    subgroups = read_groups(tmp_path / "g.csv", NAMES).subgroup
    assert subgroups == {"1.jpg": "over 50", "2.jpg": "over 50"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1.jpg,A\n", "needs a header with the columns file and group"),
        (b"file,group\n1,A\n", "gives a group to nobody in the folder, such as 1.jpg"),
        (b"file,group\n1.jpg,A\n1.jpg,B\n", "line 3: 1.jpg is in two groups"),
        (b"file,group,subgroup\n1.jpg,A,x\n1.jpg,A,y\n", "line 3: 1.jpg is in two subgroups"),
        (b"file,group\nZo\xeb,A\n", "save it as CSV UTF-8"),
    ],
)
def test_a_bad_group_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "g.csv").write_bytes(content)
    with pytest.raises(DataError, match=message):
        read_groups(tmp_path / "g.csv", NAMES)
