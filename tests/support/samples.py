"""Made-up people, as calibration sees them."""

import numpy as np

from tests.support.fakes import PROFILE, vectors
from watchlist.arrays import unit
from watchlist.calibration.appearances import Views
from watchlist.calibration.sample import Sample

PEOPLE = 1200
EVERYONE = np.arange(PEOPLE)
HELD, NARROW = EVERYONE % 3 == 0, EVERYONE % 4 == 0


def seen(people, seed, noise=0.5):
    return unit(people + noise * vectors(len(people), seed))


def population():
    """A quarter of them differ in only half of the dimensions, so they resemble each other more."""
    people = vectors(PEOPLE)
    people[NARROW, 64:] = 0
    return unit(people)


def made_up(people, repeats=()):
    """Two photos of each person, and a passage of four views."""
    owner = EVERYONE.repeat(4)
    views = Views(
        EVERYONE,
        np.full(PEOPLE, 56),
        owner,
        track=owner,
        frame=np.arange(len(owner)),
        quality=np.ones(len(owner)),
        glimpsed=owner < 0,
        embeddings=seen(people[owner], 3, noise=0.8),
    )
    groups = np.where(NARROW, "narrow", "wide").astype(object)
    photos = {1: seen(people, 1)}, seen(people, 2)
    repeats = np.array(repeats, int).reshape(-1, 2)
    labels = groups, np.full(PEOPLE, "", object)
    return Sample(
        PROFILE.encoder, EVERYONE, HELD, np.full(PEOPLE, 2), *photos, views, *labels, repeats
    )
