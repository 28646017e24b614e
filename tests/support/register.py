"""Two weeks of a venue's register, with people from the LFW sample under made-up names."""

import csv
from datetime import date

from openpyxl import Workbook
from PIL import Image

from watchlist.enrol.dates import parse_expiry
from watchlist.enrol.photo import photo_id
from watchlist.enrol.request import Picture
from watchlist.store import entries

TITLES = ["Ref", "First name", "Surname", "Photo", "Reason", "Banned until"]
JUNE, LATER = date(2090, 6, 30), date(2094, 6, 30)
WEEK_1 = [
    ["B/1", "Ann", "Ash", "0-0.jpg", "Theft", JUNE],
    ["B/2", "Bo", "Birch", "1-0.jpg", "Theft", JUNE],
    ["B/3", "Cy", "Cedar", "2-0.jpg", "Fight", JUNE],
    ["B/4", "Di", "Dale", "3-0.jpg", "Fight", JUNE],
    ["B/5", "Sam", "Smith", "4-0.jpg", "Theft", JUNE],
    ["B/6", "Sam", "Smith", "5-0.jpg", "Fraud", JUNE],
    ["B/7", "Zoë", "Zeal", "6-0.jpg", "Fraud", JUNE],
]
WEEK_2 = [
    ["B/2", "Bo", "Beech", "1-0.jpg", "Theft", JUNE],
    ["B/3", "Cy", "Cedar", "2-0.jpg", "Fight, twice", LATER],
    ["B/4", "Di", "Dale", "3-1.jpg;3-2.jpg", "Fight", JUNE],
    ["B/6", "Sam", "Smith", "5-0.jpg", "Fraud", "never"],
    ["B/7", "Zoë", "Zeal", "6-0.jpg", "Fraud", JUNE],
    ["B/8", "Sam", "Smith", "7-0.jpg", "Threats", JUNE],
]


def copy_photos(data, folder):
    """`P-N.jpg` is photo N of person P, cut so that nobody else is in it."""
    people = [
        sorted(p.glob("*.jpg")) for p in sorted((data / "lfw-sample").iterdir()) if p.is_dir()
    ]
    for person, photos in enumerate([photos for photos in people if len(photos) >= 3][:8]):
        for number, photo in enumerate(photos[:3]):
            Image.open(photo).crop((60, 45, 190, 205)).save(folder / f"{person}-{number}.jpg")


def write(file, rows):
    if file.suffix == ".xlsx":
        book = Workbook()
        for row in [TITLES, *rows]:
            book.active.append(row)
        book.save(file)
    else:
        with file.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([TITLES, *rows])
    return file


def wanted(rows, folder):
    return {
        ref: (
            f"{first} {last}",
            reason,
            parse_expiry(str(until)),
            {photo_id(Picture(folder / name)) for name in photos.split(";")},
        )
        for ref, first, last, photos, reason, until in rows
    }


def listed(store):
    found = list(entries.starting_with(store))
    assert len({entry.ref for entry in found}) == len(found)
    return {e.ref: (e.name, e.reason, e.expires, set(e.photos)) for e in found}


def ids(store):
    return {entry.ref: entry.id for entry in entries.with_refs(store)}
