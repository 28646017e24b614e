"""Who is where in the ChokePoint clip (Wong et al., NICTA).

The identities are the published ones of Barquero, Fernández and Hupont (Long-Term Face Tracking),
in `chokepoint-labels.csv` beside the clip. Some half-hidden faces have no box there.
"""

import csv
from functools import cache

import cv2
import numpy as np

from watchlist.compute.cpu.video import decode
from watchlist.compute.source import parse_source
from watchlist.vision.faces import overlap

FPS = 30
# For each published identity, a frame that shows the face whole and from the front.
_ENROLMENT_FRAME = {
    1: 233, 2: 211, 4: 246, 3: 288, 5: 330, 6: 274, 9: 343, 7: 362, 10: 413, 12: 402, 17: 462,
    16: 504, 14: 463, 24: 526, 27: 500, 23: 576, 26: 571, 28: 561, 34: 643, 38: 658, 36: 620,
    35: 720, 41: 748, 44: 765,
}  # fmt: skip
PEOPLE = [f"person-{identity:02}" for identity in _ENROLMENT_FRAME]
"""Everyone's name, which holds their published identity."""
FIVE = range(0, len(PEOPLE), 5)
_MARGIN = 0.3
# A face may be recognised this long before its first label, while it is still half hidden.
UNLABELLED_S = 1.5


class Labels:
    def __init__(self, path):
        with path.open() as file:
            rows = np.array(list(csv.reader(file))[1:], int)
        self.frame = rows[:, 0]
        self.name = np.array([f"person-{identity:02}" for identity in rows[:, 1]])
        self.xyxy = np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]].astype(float)

    def boxes(self, offset_s):
        """Each labelled face at this moment, by name."""
        rows = self.frame == round(offset_s * FPS)
        return dict(zip(self.name[rows].tolist(), self.xyxy[rows], strict=True))

    def who(self, offset_s, xyxy):
        """Whose face a box is, or None if no label lies there."""
        boxes, box = self.boxes(offset_s), np.array([xyxy], float)
        near = [name for name, own in boxes.items() if overlap(box, own[None])[0, 0] > 0.5]
        return min(near, key=lambda name: np.abs(boxes[name] - box).sum(), default=None)

    def in_view(self, name):
        """The first and the last second at which someone is labelled."""
        frames = self.frame[self.name == name]
        return frames.min() / FPS, frames.max() / FPS


@cache
def labels(clip):
    return Labels(clip.with_name("chokepoint-labels.csv"))


def cut_out(clip, folder, people=FIVE):
    """Write `folder/NAME/1.png` for these places in `PEOPLE`, and return when each is in view."""
    frames = dict(zip(PEOPLE, _ENROLMENT_FRAME.values(), strict=True))
    wanted = {frames[PEOPLE[person]]: PEOPLE[person] for person in people}
    for number, frame in enumerate(decode(parse_source(str(clip)))):
        if name := wanted.get(number):
            box = labels(clip).boxes(frame.offset_s)[name]
            margin = _MARGIN * (box[2:] - box[:2])
            left, top, right, bottom = np.r_[box[:2] - margin, box[2:] + margin].clip(0).astype(int)
            (folder / name).mkdir(parents=True)
            cv2.imwrite(folder / name / "1.png", frame.image()[top:bottom, left:right])
    return {name: labels(clip).in_view(name) for name in wanted.values()}


def assert_one_alarm_each(alarms, seen):
    """Each alarm comes while its person is in view. A live stream may be joined late."""
    assert sorted(alarm["person"] for alarm in alarms) == sorted(seen)
    earliest = max(seen[alarm["person"]][0] - alarm["offset_s"] for alarm in alarms)
    latest = min(seen[alarm["person"]][1] - alarm["offset_s"] for alarm in alarms)
    assert earliest - UNLABELLED_S <= latest, (
        f"no one start of the clip fits these alarms: {alarms}"
    )
