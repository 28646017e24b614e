"""Who is where in the ChokePoint clip (Wong et al., NICTA). The labels are model-labelled."""

import cv2

from watchlist.compute.cpu.video import decode
from watchlist.compute.source import parse_source

# The frame and the crop (left, top, right, bottom) of each person's best view.
PEOPLE = [
    (233, 335, 261, 583, 560), (211, 663, 161, 799, 323), (246, 628, 283, 763, 441),
    (288, 590, 198, 799, 448), (330, 450, 242, 666, 498), (274, 642, 185, 733, 289),
    (343, 666, 103, 789, 253), (362, 356, 188, 555, 423), (413, 350, 112, 588, 399),
    (402, 649, 160, 789, 326), (462, 651, 128, 783, 286), (504, 446, 252, 676, 523),
    (463, 332, 273, 476, 452), (526, 508, 252, 646, 415), (500, 680, 159, 775, 272),
    (576, 412, 179, 612, 417), (571, 554, 174, 696, 342), (561, 696, 131, 797, 253),
    (643, 557, 247, 695, 411), (658, 668, 142, 779, 273), (620, 564, 297, 703, 452),
    (720, 398, 96, 637, 384), (748, 609, 175, 789, 392), (765, 665, 194, 794, 353),
]  # fmt: skip
FIVE = range(0, len(PEOPLE), 5)


def cut_out(clip, folder, people=FIVE):
    """Write `folder/person-N/1.png` for each, and return the second at which each name is seen."""
    seen = {}
    for number, frame in enumerate(decode(parse_source(str(clip)))):
        for person in people:
            at, left, top, right, bottom = PEOPLE[person]
            if at == number:
                path = folder / f"person-{person:02}" / "1.png"
                path.parent.mkdir(parents=True)
                cv2.imwrite(path, frame.image()[top:bottom, left:right])
                seen[path.parent.name] = frame.offset_s
    return seen


def assert_one_alarm_each(alarms, seen):
    """Each alarm comes while its person is in view, measured from the first."""
    assert sorted(alarm["person"] for alarm in alarms) == sorted(seen)
    start = min(alarm["offset_s"] for alarm in alarms) - min(seen.values())
    assert all(abs(a["offset_s"] - seen[a["person"]] - start) < 4 for a in alarms), alarms
