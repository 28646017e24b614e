"""What awkward cameras cost and lose: python -m benchmarks.cameras [SECTION...]"""

from benchmarks import footage
from benchmarks.common import main, row
from benchmarks.watching import bare_decoder, cpu_of, publish, side_by_side
from tests.support import chokepoint
from tests.support.site import until

# Four of the resting main stream's spot checks.
_MEASURED_S = 32


def sub_stream(bench):
    """An empty 2560x1440 RTSP camera with `motion_url`, beside decoding its main stream."""
    server, site = bench.parts.rtsp_server(), bench.crowd_site()
    _, camera = publish(bench, server, "hall", [footage.piece(bench, "empty")] * 60)
    site.configure(cameras=[camera])
    daemon = site.start()
    until(lambda: daemon.state_is("ok"))
    clocks = {"decoding alone": bare_decoder(bench, camera["url"]), "daemon": cpu_of(daemon)}
    side_by_side(clocks, _MEASURED_S)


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
    main(sub_stream, pictures)
