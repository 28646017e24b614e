"""Clips like a site's own, made from the ChokePoint clip."""

import subprocess

from tests.support.parts import program

FPS, PIECE_S = 25, 4
WALKERS = (0, 1)
"""Who walks into view in the piece "people", as places in `chokepoint.PEOPLE`."""

# As cameras encode: no B-frames, and a key frame every 2 s.
_CAMERA = ["-c:v", "libx264", "-preset", "veryfast", "-bf", 0, "-g", 2 * FPS, "-sc_threshold", 0]
_MAIN_RATE, _SUB_RATE = "4M", "400k"
_SENSOR_NOISE = "noise=c0s=4:c0f=t"
_RETIMED = f"setpts=N/{FPS}/TB,fps={FPS}"
_THERE_AND_BACK = "split[there][turn];[turn]reverse[back];[there][back]concat"

# The hall is empty for 100 frames, while its brightness falls by 15%.
_HALL = f"trim=end_frame=100,framestep=2,{_THERE_AND_BACK},{_RETIMED}"
_SCREEN = f"color=gray:8x6:r={FPS},noise=alls=100:allf=t,scale=200:120"
_PIECES = {
    "empty": _HALL,
    "screen": f"{_HALL}[hall];{_SCREEN}[screen];[hall][screen]overlay=570:100",
    "people": f"trim=start_frame=100,setpts=PTS-STARTPTS,fps={FPS}",
}


def ffmpeg(target, *words):
    command = [program("ffmpeg"), "-v", "error", *words, "-pix_fmt", "yuv420p", target]
    subprocess.run(list(map(str, command)), check=True)
    return target


def piece(bench, name):
    """Four seconds from a 2560x1440 camera: its main stream, and a 640x360 sub-stream."""
    graph = (
        f"{_PIECES[name]},crop=800:450:0:60,scale=2560:1440,{_SENSOR_NOISE},setsar=1,"
        "split[main][copy];[copy]scale=640:360[sub]"
    )
    streams = ["-filter_complex", graph, "-map", "[main]", "-map", "[sub]", "-t", PIECE_S]
    rates = ["-b:v:0", _MAIN_RATE, "-b:v:1", _SUB_RATE]
    words = ["-t", 9, "-i", bench.crowd, *streams, *_CAMERA, *rates]
    return ffmpeg(bench.folder / f"{name}.mp4", *words)


def renewed(clip, seed):
    """A piece with new noise in its sub-stream. One that repeats exactly is taken for frozen."""
    noise = ["-filter:v:1", f"{_SENSOR_NOISE}:c0_seed={seed}", "-b:v:1", _SUB_RATE]
    target = clip.with_stem(f"{clip.stem}-noise-{seed}")
    return ffmpeg(target, "-i", clip, "-map", 0, *_CAMERA, "-c:v:0", "copy", *noise)


def walk(bench, width, height):
    """Four seconds of one walker, who is the same size in pixels whatever the size of the frame."""
    graph = (
        f"trim=start_frame=95:end_frame=145,{_THERE_AND_BACK},{_RETIMED},scale=1440:1080,"
        f"pad={width}:{height}:0:0:gray,{_SENSOR_NOISE}"
    )
    words = ["-t", 5, "-i", bench.crowd, "-filter_complex", graph, *_CAMERA]
    return ffmpeg(bench.folder / f"walk-{width}.mp4", *words)


def joined(pieces, target):
    """Pieces in turn, as one file. Opening each would cost a publisher more than sending it."""
    playlist = target.with_suffix(".txt")
    playlist.write_text("".join(f"file {piece.name}\n" for piece in pieces))
    return ffmpeg(target, "-f", "concat", "-i", playlist, "-map", 0, "-c", "copy")


def looped(clip, times):
    target = clip.with_stem(f"{clip.stem}-{times}")
    return ffmpeg(target, "-stream_loop", times - 1, "-i", clip, "-c", "copy")
