"""What the API takes and gives. Its checks and its OpenAPI document both come from these."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Base64Bytes, BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from watchlist.enrol.request import MAX_PHOTOS
from watchlist.store.records import State, Verdict

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Expiry = Annotated[
    str,
    Field(
        max_length=100,
        description="A date, an RFC 3339 time, a span such as `90d`, or `never`.",
        examples=["2040-06-30", "90d", "never"],
    ),
]
Limit = Annotated[int, Field(ge=1, le=1000, description="The most to return.")]
Absent = SkipJsonSchema[None]
"""For a query's parameter, which can be left out but cannot be null."""


def _optional() -> Any:
    """The default of a field that may be left out, and may not be null."""
    return Field(default_factory=lambda: None)


class Input(BaseModel):
    """A mistyped field is refused, since passing over it would apply a default."""

    model_config = ConfigDict(extra="forbid")


class Body(Input):
    model_config = ConfigDict(strict=True)


class Problem(BaseModel):
    """Why a request was refused."""

    error: str = Field(description="A code for programs.", examples=["look_alike"])
    message: str = Field(description="A sentence for people.")


class EntryPath(BaseModel):
    key: str = Field(description="An entry's id or ref.")


class RefPath(BaseModel):
    key: str = Field(description="The ref, or the id of an entry that has one.")


class PhotoPath(EntryPath):
    photo: str = Field(description="One of the entry's `photos`.")


class AlarmPath(BaseModel):
    id: str


class NewPhoto(Body):
    data: Base64Bytes = Field(strict=False, description="The whole file, in base64.")
    face: Annotated[int, Field(ge=1)] | Literal["centre", "largest"] | None = Field(
        None, description="The face meant among several. A number counts from the left."
    )


class NewPhotos(Body):
    photos: list[NewPhoto] = Field(min_length=1, max_length=MAX_PHOTOS)


class Details(Body):
    """What is left out stays as it is, or for someone new takes its default."""

    name: str = _optional()
    reason: str = _optional()
    expires: Expiry = _optional()
    lists: list[str] = _optional()
    ignore: bool = _optional()


class EntryChanges(Details):
    ref: Annotated[str, Field(description="Empty to have none.")] = _optional()


class WholeEntry(Details, NewPhotos):
    """A person as your register has them."""

    name: str
    reason: str
    look_alike: bool = Field(False, description="Enrol although they resemble someone listed.")


class NewEntry(WholeEntry):
    ref: str | None = Field(None, description="Your own key for this person.")


class EntryQuery(Input):
    search: str = Field("", max_length=200, description="Words in the name, ref or reason.")
    list: str | Absent = Field(None, description="Only this named list.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: Limit = 100


class Erasure(Input):
    reason: str | Absent = Field(None, description="For the audit log, which is kept.")


class Entry(BaseModel):
    """A listed person."""

    id: str
    ref: str | None
    name: str
    reason: str
    author: str
    added: Time
    expires: Time | None = Field(description="Null for never.")
    lists: list[str]
    ignore: bool = Field(description="Someone, such as staff, who never raises an alarm.")
    photos: list[str]


class Entries(BaseModel):
    """A page of entries, in name order."""

    entries: list[Entry]
    total: int


class AlarmQuery(Input):
    state: State | Literal["decided"] | Absent = None
    camera: str | Absent = None
    entry: str | Absent = Field(None, description="An entry's id or ref.")
    list: str | Absent = Field(None, description="Only people who are now on this named list.")
    since: AwareDatetime | Absent = None
    until: AwareDatetime | Absent = Field(None, description="The first moment not wanted.")
    cursor: str | Absent = Field(None, description="From the page before.")
    limit: Limit = 100


class Decision(Body):
    verdict: Verdict
    note: str | None = None
    correct: bool = Field(False, description="Replace a decision that was already made.")


class Vote(BaseModel):
    by: str
    time: Time
    state: Verdict
    note: str | None
    correction: bool


class Alarm(BaseModel):
    """A candidate for a person to check. Its person's details are null once they are erased."""

    id: str
    entry: str
    person: str | None
    ref: str | None
    lists: list[str] | None
    camera: str
    time: Time
    offset_s: float
    psi: float
    threshold: float
    box: list[int]
    rarity: float = Field(description="The share of strangers who score this high.")
    far: float
    profile: str
    state: State
    reviews: list[Vote]
    has_image: bool


class Alarms(BaseModel):
    """A page of alarms, newest first."""

    alarms: list[Alarm]
    total: int
    cursor: str | None = Field(description="For the next page; null on the last.")


class Camera(BaseModel):
    name: str
    state: str
    problem: str
    since: Time
    watched: bool = Field(description="Whether it is doing what it was set up to do.")


class Cameras(BaseModel):
    cameras: list[Camera]
