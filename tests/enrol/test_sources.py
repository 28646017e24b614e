import re
import unicodedata
import zipfile
from datetime import date

import pytest
from openpyxl import Workbook

from watchlist.enrol.columns import Columns
from watchlist.enrol.dates import parse_expiry
from watchlist.enrol.request import Picture, Request
from watchlist.enrol.sources import Options, from_folder, from_register
from watchlist.errors import DataError
from watchlist.store.records import NEVER

NFD = unicodedata.normalize("NFD", "José")


@pytest.fixture
def read(tmp_path):
    (tmp_path / NFD).mkdir()
    for name in ("1.jpg", "2.jpg", ".DS_Store", "._1.jpg", "Thumbs.db"):
        (tmp_path / NFD / name).touch()

    def read(text, saved_as="utf-8", column=(), skip=(), **options):
        (tmp_path / "list.csv").write_bytes(text.encode(saved_as))
        options = Options(columns=Columns.parse(column, skip), **options)
        return from_register(tmp_path / "list.csv", options)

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
    assert ([p.request() for p in batch.listings], batch.problems) == ([expected], [])


def test_a_bad_row_is_named_and_the_rest_are_kept(read):
    batch = read(
        "name,photo,reason,expires,ref,ignore,lists,shoe size\n"
        "Ann,a.jpg,x,01/02/2090\n"
        "Bo,b.jpg,\n"
        "Cy,c.jpg,x\nCy,d.jpg,y\n"
        "Di,e.jpg,x,,1,TRUE\nDi,f.jpg,y,,2,,Yard; shop\n"
        "Ed,g.jpg,x,,,,,,too,many\n"
    )
    kept = [(r.name, r.ignore, r.lists) for r in (p.request() for p in batch.listings)]
    assert kept == [("Di", True, ["default"]), ("Di", False, ["shop", "yard"])]
    expected = ["8: more cells", "2: the expiry", "3: there is no reason", "4, 5: one name has"]
    found = [f"{', '.join(map(str, p.lines))}: {p.error}" for p in batch.problems]
    assert all(line.startswith(start) for start, line in zip(expected, found, strict=True))
    assert batch.unread == ["shoe size"]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("name,photo\nJosé,a.jpg", "cp1252", "CSV UTF-8"),
        ("who,what\n", "utf-8", "no header row"),
        ('name,photo\n"Ann,a.jpg\nBo,b.jpg\n', "utf-8", "unpaired quotes"),
        ("name,photo,Name\n", "utf-8", "two columns"),
        ("", "utf-8", "is empty"),
        ("name,reason\nAnn,x", "utf-8", "no photo column; the columns are name, reason"),
        ("surname,photo\nLee,a.jpg", "utf-8", "no name column"),
        ("name,photo\nAnn,a.jpg", "utf-8", "no reason column.*--reason"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_whole(read, text, encoding, message):
    with pytest.raises(DataError, match=message):
        read(text, encoding)


def test_a_folder_gives_names_in_one_form_and_no_clutter(read, tmp_path):
    (tmp_path / "loose.jpg").touch()
    (tmp_path / "__MACOSX").mkdir()
    batch = from_folder(tmp_path, Options(reason="x", face="centre"))
    pictures = [Picture(tmp_path / NFD / name, "centre") for name in ("1.jpg", "2.jpg")]
    assert [(p.details["name"], p.pictures) for p in batch.listings] == [("José", pictures)]
    (problem,) = batch.problems
    assert str(problem.error) == f"{tmp_path / 'loose.jpg'}: not in a person's folder"


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("Name,Surname", "Ann,Lee"),
        ("Last name,First name", "Lee,Ann"),
        ("Name,Vorname", "Lee,Ann"),
        ("Full name,Surname", "Ann Lee,Lee"),
        ("Given_Name,Family_Name,Name", "Annie,L,Ann Lee"),
    ],
)
def test_a_name_in_parts_is_listed_whole_with_its_own_expiry(read, titles, cells):
    (found,) = read(f"{titles},Photo,Banned until\n{cells},a.jpg,2090-06-30", reason="x").listings
    assert (found.details["name"], found.details["expires"]) == (
        "Ann Lee",
        parse_expiry("20900630"),
    )


@pytest.mark.parametrize(
    ("title", "cell", "field"),
    [
        ("Hasta", "01/02/2090", "expires"),
        ("Ban length", "5", "expires"),
        ("Ban", "never", "expires"),
        ("Sukunimi", "Virtanen", "last"),
        ("Zone", "yard", "lists"),
        ("Staff?", "yes", "ignore"),
    ],
)
def test_an_unread_column_that_may_hold_a_defaulted_field_is_refused(read, title, cell, field):
    text = f"name,photo,reason,{title}\nAnn,a.jpg,x,{cell}"
    with pytest.raises(DataError, match=re.escape(f"--column '{field}={title}'")):
        read(text)
    assert read(text, skip=[title]).unread == [title]
    assert read(text, column=[f"{field}={title}"]).unread == []


@pytest.mark.parametrize(
    ("title", "cell", "other"), [("Expires", "2090-01-01", "Permanent"), ("Lists", "bar", "Zone")]
)
def test_so_is_one_that_is_filled_where_the_fields_own_cell_is_empty(read, title, cell, other):
    text = f"name,photo,reason,{title},{other}\nAnn Lee,a.jpg,x,{cell},no\nBo Li,a.jpg,x,"
    with pytest.raises(DataError, match=f"'{other}' may hold .* empty cells of '{title}'"):
        read(text + ",yes")
    assert read(text + ",").unread == read(text + f"{cell},yes").unread == [other]


def test_other_unread_columns_are_only_named(read):
    text = "name,photo,reason,Born,Phone,Town\nAnn Lee,a.jpg,x,1980-05-01,55512,Leeds"
    assert read(text).unread == ["Born", "Phone", "Town"]
    assert read("name,photo,reason,Review\nAnn,a.jpg,x,2090-01-01", expires="90d").listings


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "mac_roman"])
def test_an_old_code_page_is_read_when_named(read, encoding):
    (found,) = read("name,photo,reason\nZoë,a.jpg,x", encoding, encoding=encoding).listings
    assert found.details["name"] == "Zoë"


def test_never_has_to_be_written_out(read):
    cells = ["Never", "", "9999-12-31", "1970-01-01", "-"]
    batch = read("name,photo,reason,expires\n" + "\n".join(f"A{c},a,x,{c}" for c in cells))
    assert [p.request().expires == NEVER for p in batch.listings] == [True, False]
    assert [problem.lines for problem in batch.problems] == [(4,), (5,), (6,)]


def test_a_ref_that_a_spreadsheet_mangled_or_two_people_share_is_refused(read):
    batch = read("ref,name,photo,reason\n1.2E+11,A,a,x\n#N/A,B,b,x\n7,C,c,x\n7,D,d,x")
    assert (batch.listings, [p.lines for p in batch.problems]) == ([], [(2,), (3,), (4, 5)])


def test_a_workbook_gives_what_its_csv_would(read, tmp_path):
    book = Workbook()
    book.active.append(["Notes for the door"])
    sheet = book.create_sheet("Barred")
    for row in (
        ["Barred people"],
        [],
        ["Member no.", "Name", "Photo", "Reason", "Until", "Ignore"],
        [42, "José", "José", "Theft", date(2090, 2, 1), True],
        [1234567890123.0, "Bo", "b.jpg", "Fight", "never"],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "00000"
    book.save(file := tmp_path / "list.xlsx")
    assert (
        from_register(file, Options()).listings
        == read(
            "\n\nref,name,photo,reason,expires,ignore\n"
            "00042,José,José,Theft,2090-02-01,yes\n1234567890123,Bo,b.jpg,Fight,never,"
        ).listings
    )
    book.copy_worksheet(sheet).title = "Last year"
    book.save(file)
    with pytest.raises(DataError, match="--sheet: Barred, Last year"):
        from_register(file, Options())
    assert len(from_register(file, Options(sheet="Barred")).listings) == 2
    sheet["E4"] = "=TODAY()+1000"
    book.save(file)
    with pytest.raises(DataError, match="formula in E4 has no result"):
        from_register(file, Options(sheet="Barred"))
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(saved := tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"</f><v ?/?>(</v>)?", b"</f><v>69430</v>", old.read(name)))
    first, _ = from_register(saved, Options(sheet="Barred")).listings
    assert first.details["expires"] == parse_expiry("2090-02-01")


def test_a_broken_or_vast_workbook_is_refused(tmp_path, monkeypatch):
    (file := tmp_path / "list.xlsx").write_text("name,photo")
    with pytest.raises(DataError, match="not a workbook"):
        from_register(file, Options())
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2_000_000))
    monkeypatch.setattr("watchlist.enrol.table.MAX_BYTES", 1_000_000)
    with pytest.raises(DataError, match="limit of 1 MB"):
        from_register(file, Options())


@pytest.mark.parametrize(
    ("title", "cell"),
    [("Ban lifted", "No"), ("Ban (months)", "36"), ("Banned to", "2030"), ("Sentence", "Life")],
)
def test_a_ban_length_in_other_words_is_not_passed_over(read, title, cell):
    with pytest.raises(DataError, match="may hold the expiry"):
        read(f"name,photo,reason,{title}\nAnn Lee,a.jpg,x,{cell}")


def test_lists_on_two_lines_of_one_cell_are_two_lists(read):
    (listing,) = read('name,photo,reason,lists\nAnn Lee,a.jpg,x,"Bar\nYard"').listings
    assert listing.details["lists"] == ["bar", "yard"]


def test_a_cell_merged_over_two_people_belongs_to_both(tmp_path):
    book = Workbook()
    for row in (
        ["Name", "Photo", "Reason", "Until"],
        ["Ann Lee", "a", "x", "never"],
        ["Bo Li", "b", "y"],
    ):
        book.active.append(row)
    book.active.merge_cells("D2:D3")
    book.save(file := tmp_path / "list.xlsx")
    first, second = (each.request() for each in from_register(file, Options()).listings)
    assert first.expires == second.expires == parse_expiry("never")
