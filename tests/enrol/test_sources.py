import unicodedata
from dataclasses import replace

import pytest

from watchlist.enrol.dates import parse_expiry
from watchlist.enrol.request import Picture, Request
from watchlist.enrol.sources import from_csv, from_folder
from watchlist.errors import DataError

DEFAULTS = Request("", "", 2e9, ["default"], False, [])
NFD = unicodedata.normalize("NFD", "José")


@pytest.fixture
def read(tmp_path):
    (tmp_path / NFD).mkdir()
    for name in ("1.jpg", "2.jpg", ".DS_Store", "._1.jpg", "Thumbs.db"):
        (tmp_path / NFD / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return from_csv(tmp_path / "list.csv", DEFAULTS, None, None)

    return read


@pytest.mark.parametrize(
    "text",
    [
        'name,photo,reason,expires\nJosé,José,"Theft, twice",2090-06-30\n',
        "\ufeffName;Photo;Reason;Expiry date\r\n"
        "José;José\\1.jpg;Theft, twice;30.06.2090\r\nJosé;José/2.jpg;;\r\n;;;\r\n",
        'Banned, 2027\n\nsep=,\n name , photo 1,Photo_2,reason,expires,\n\n'
        'José, José/1.jpg,José/2.jpg,"Theft,\ntwice",6/30/2090,',
        "name\tphotos\treason\texpires\r"
        f"{NFD}\tJosé/1.jpg; José/2.jpg\tTheft, twice\t30 June 2090\r",
    ],
)  # fmt: skip
def test_a_spreadsheet_as_people_save_it_gives_the_same_request(read, tmp_path, text):
    batch = read(text)
    pictures = [Picture(tmp_path / NFD / name) for name in ("1.jpg", "2.jpg")]
    expected = Request(
        "José", "Theft, twice", parse_expiry("2090-06-30"), ["default"], False, pictures
    )
    assert (batch.requests, batch.problems) == ([expected], [])


def test_a_bad_row_is_named_and_the_rest_are_kept(read):
    batch = read(
        "name,photo,reason,expires,ref,ignore,lists,shoe size\n"
        "Ann,a.jpg,x,01/02/2090\n"
        "Bo,b.jpg,\n"
        "Cy,c.jpg,x\nCy,d.jpg,y\n"
        "Di,e.jpg,x,,1,TRUE\nDi,f.jpg,y,,2,,Yard; shop\n"
        "Ed,g.jpg,x,,,,,,too,many\n"
    )
    kept = [(r.name, r.ignore, r.lists) for r in batch.requests]
    assert kept == [("Di", True, ["default"]), ("Di", False, ["shop", "yard"])]
    expected = ["8: more cells", "2: the expiry", "3: there is no reason", "4, 5: one name has"]
    assert all(f"line {e}" in p for e, p in zip(expected, batch.problems, strict=True))
    assert "shoe size" in batch.notes[0]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("name,photo\nJosé,a.jpg", "cp1252", "CSV UTF-8"),
        ("who,what\n", "utf-8", "no header row"),
        ('name,photo\n"Ann,a.jpg\nBo,b.jpg\n', "utf-8", "unpaired quotes"),
        ("name,photo,Name\n", "utf-8", "two columns"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_whole(read, text, encoding, message):
    with pytest.raises(DataError, match=message):
        read(text, encoding)


def test_a_folder_gives_names_in_one_form_and_no_clutter(read, tmp_path):
    (tmp_path / "loose.jpg").touch()
    (tmp_path / "__MACOSX").mkdir()
    batch = from_folder(tmp_path, DEFAULTS, "centre")
    pictures = [Picture(tmp_path / NFD / name, "centre") for name in ("1.jpg", "2.jpg")]
    assert batch.requests == [replace(DEFAULTS, name="José", pictures=pictures)]
    assert batch.problems == [f"{tmp_path / 'loose.jpg'}: not in a person's folder"]
