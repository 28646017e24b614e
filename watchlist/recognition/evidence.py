"""An alarm is raised on the first view that passes. This says when a later one betters it."""

from dataclasses import dataclass

import numpy as np

from watchlist.gallery.matcher import Match
from watchlist.recognition.fusion import Person, Probe
from watchlist.recognition.views import View

# A stored portrait shows a face this wide, so a wider one adds nothing.
_FULL_PX = 100
# A head reaches this many face widths from the middle of its features, across and up or down.
_HEAD_WIDTHS = (0.5, 0.8)
# A walker is largest as they leave the picture, and a head that its edge cuts is a poor likeness.
_CUT_OFF_WORTH = 0.3
# A picture must be worth this many times more, or a score be this many times rarer among
# strangers, to replace the alarm's. Less rewrites an alarm more often, for changes nobody sees.
_BETTER_PICTURE, _RARER_SCORE = 1.2, 2.0


@dataclass(eq=False)
class Best:
    """The best score, and the worth of the best picture, that one alarm has had."""

    match: Match
    person: Person
    """Whom the picture shows."""
    worth: float

    @classmethod
    def of(cls, probe: Probe, match: Match) -> "Best":
        """What an alarm starts with."""
        return cls(match, probe.person, picture_worth(probe.view))

    def offer(self, probe: Probe, match: Match) -> "Evidence | None":
        """Take a later match in the same passage, and return whatever it improves."""
        higher = match.score > self.match.score
        rarer = higher and match.rarity * _RARER_SCORE <= self.match.rarity
        # On another track it may be someone else, who must not replace a face that fits better.
        trusted = probe.person is self.person or higher
        clearer = trusted and picture_worth(probe.view) > _BETTER_PICTURE * self.worth
        # A score must never stand beside the picture of someone who did not earn it.
        new_picture = clearer or (rarer and probe.person is not self.person)
        if not (rarer or new_picture):
            return None
        if higher:
            self.match = match
        if new_picture:
            self.person, self.worth = probe.person, picture_worth(probe.view)
        return Evidence(self, self.match, probe.view if new_picture else None)


@dataclass(frozen=True)
class Evidence:
    """What an alarm should now show. With no `view`, it keeps its picture."""

    alarm: Best
    """The same object for as long as the alarm may improve."""
    match: Match
    view: View | None


def picture_worth(view: View) -> float:
    """How well a person could judge this view: it rises with size, and falls with turn."""
    centre_xy, reach_xy = view.points_xy.mean(axis=0), view.width * np.array(_HEAD_WIDTHS)
    whole = (centre_xy >= reach_xy).all() and (
        centre_xy + reach_xy <= view.image.shape[1::-1]
    ).all()
    return view.quality * min(view.width, _FULL_PX) * (1 if whole else _CUT_OFF_WORTH)
