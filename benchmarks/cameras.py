"""What awkward cameras lose: python -m benchmarks.cameras [SECTION...]"""

from benchmarks import footage
from benchmarks.common import main, row
from tests.support import chokepoint


def pictures(bench):
    """Of the ChokePoint clip's 24 people, how many are found in pictures that need mending."""
    site = bench.crowd_site(range(len(chokepoint.PEOPLE)))
    interlaced = "scale=720:576,interlace=lowpass=0"
    cases = {
        "as it is": ("null", {}),
        "on its side": ("transpose=cclock", {"rotate": 90}),
        "upside down": ("hflip,vflip", {"rotate": 180}),
        "half its width": ("scale=400:600,setsar=1", {"aspect": "4:3"}),
        "interlaced D1": (interlaced, {}),
    }
    for name, (change, settings) in cases.items():
        flags = ["-flags", "+ildct+ilme"] if change == interlaced else []
        words = ["-i", bench.crowd, "-vf", change, *flags, "-preset", "ultrafast", "-crf", 18]
        clip = footage.ffmpeg(bench.folder / f"{name}.mp4", *words)
        for applied in [{}, settings] if settings else [{}]:
            site.configure(cameras=[{"name": "door", "url": str(clip), **applied}])
            people = [alarm["person"] for alarm in site.json("run")]
            row(name, applied or "no setting", f"{len(set(people))} found", f"{len(people)} alarms")


if __name__ == "__main__":
    main(pictures)
