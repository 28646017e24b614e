"""Why a walk test missed someone, and what to change."""

from dataclasses import dataclass

from watchlist.recognition.views import SMALL_PX

# Beyond these, most of a face's detail is lost. Stricter limits would blame the camera for misses
# that a better listed photo would mend.
BLURRED_BELOW = 0.26
_DARK_LEVEL = 25
# The detector's landmarks show about half of a real tilt.
_TILTED_DEGREES = 18
_TURNED_DEGREES = 35

ADVICE = {
    "camera": "The camera failed during the trial. Run `watchlist doctor`.",
    "other-list": "The camera does not watch any list that they are on. See its `lists` setting.",
    "rotated": "The picture is on its side or upside down. Set `rotate` for this camera.",
    "no-face": "No face was found. Check that they walked toward the camera, at head height, and "
    "that the picture is lit and in focus.",
    "filtered": "Faces were seen and not compared. See the camera's `ignore_zones` and `min_face`.",
    "small": "The face is too small. Move the camera closer, zoom in, or use its main stream.",
    "dark": "The face is too dark. Light it from the front, or expose for faces, not the doorway.",
    "blurred": "The face is blurred. Focus and clean the lens, shorten the shutter time, or raise "
    "the bit rate.",
    "tilted": "The face leans to one side. Mount the camera level.",
    "turned": "The face is turned away. Aim the camera along the path, so people walk toward it.",
    "other-entry": "Another entry fitted their face better. Look for a second entry of the same "
    "person, or an ignored one.",
    "photo": "The face was clear, and too unlike the listed photos. Add a recent, sharp photo.",
    "not-seen": "Faces were clear, and none was like theirs. Check that they walked past with the "
    "face uncovered, and that the listed photo shows them.",
}
"""What to do about each cause."""


@dataclass(frozen=True)
class FaceQuality:
    """Measures of one view of a face. Nobody can be told from them."""

    width_px: float
    turn_degrees: float
    """To either side, estimated from where the nose lies between the eyes."""
    tilt_degrees: float
    sharpness: float
    brightness: float
    """The mean grey level, 0 to 255."""

    def fault(self) -> str | None:
        """What keeps such a face from being recognised. Small and dark faces also look soft."""
        faults = {
            "small": self.width_px < SMALL_PX,
            "dark": self.brightness < _DARK_LEVEL,
            "tilted": self.tilt_degrees > _TILTED_DEGREES,
            "blurred": self.sharpness < BLURRED_BELOW,
            "turned": self.turn_degrees > _TURNED_DEGREES,
        }
        return next((cause for cause, applies in faults.items() if applies), None)
