"""Embeds every face of every frame, and prints who was found: LIBRARY DETECTOR EMBEDDER CLIP DIR.

It runs in each library's own environment, eight frames at a time. The other libraries get one
thread, which is how they use the least CPU.
Each uses the threshold that is published for SFace.
"""

import json
import os
import sys
from itertools import islice
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")

import cv2
import numpy as np


def yunet_in_opencv(file):
    detector = cv2.FaceDetectorYN.create(file, "", (320, 320), 0.6)

    def detect(image):
        if tuple(detector.getInputSize()) != image.shape[1::-1]:
            detector.setInputSize(image.shape[1::-1])
        faces = detector.detect(image)[1]
        return [] if faces is None else faces

    return detect


def one_thread(onnxruntime):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return options


def one_by_one(embed):
    return lambda images: [vector for image in images for vector in embed(image)]


def opencv(detector_file, embedder_file):
    detect = yunet_in_opencv(detector_file)
    recogniser = cv2.FaceRecognizerSF.create(embedder_file, "")

    def embed(image):
        crops = (recogniser.alignCrop(image, face) for face in detect(image))
        return [recogniser.feature(crop)[0].copy() for crop in crops]

    return one_by_one(embed), 0.363


def insightface(detector_file, embedder_file):
    """Its alignment and recogniser, in batches. It cannot run this detector."""
    import onnxruntime
    from insightface.model_zoo import ArcFaceONNX
    from insightface.utils.face_align import norm_crop

    detect = yunet_in_opencv(detector_file)
    session = onnxruntime.InferenceSession(embedder_file, one_thread(onnxruntime))
    recogniser = ArcFaceONNX(embedder_file, session)
    recogniser.input_size, recogniser.input_mean, recogniser.input_std = (112, 112), 0.0, 1.0

    def embed(images):
        crops = [norm_crop(i, face[4:14].reshape(5, 2)) for i in images for face in detect(i)]
        return recogniser.get_feat(crops) if crops else []

    return embed, 0.363


def deepface(detector_file, embedder_file):
    weights = Path(os.environ["DEEPFACE_HOME"]) / ".deepface/weights"
    weights.mkdir(parents=True)
    (weights / "face_detection_yunet_2023mar.onnx").symlink_to(detector_file)
    (weights / "face_recognition_sface_2021dec.onnx").symlink_to(embedder_file)
    os.environ["yunet_score_threshold"] = "0.6"  # noqa: SIM112
    import onnxruntime

    # DeepFace has no setting for its threads.
    options, session = one_thread(onnxruntime), onnxruntime.InferenceSession
    onnxruntime.InferenceSession = lambda path, *_, **__: session(path, options)
    from deepface import DeepFace

    def embed(image):
        faces = DeepFace.represent(image, "SFace", False, detector_backend="yunet")
        return [np.array(face["embedding"]) for face in faces if face["face_confidence"]]

    return one_by_one(embed), 1 - 0.593


def watchlist(*_):
    from tests.support.models import FILES
    from watchlist.compute.cpu.backend import CpuBackend
    from watchlist.vision.encoder import Encoder

    encoder = Encoder(CpuBackend(), FILES)

    def embed(images):
        found = encoder.detector.in_frames(images)
        owners = [image for image, faces in zip(images, found, strict=True) for _ in faces.score]
        points = np.concatenate([faces.points_xy for faces in found])
        return encoder.embed(encoder.crops(owners, points)) if owners else []

    return embed, 0.363


def our_frames(clip):
    from watchlist.compute.cpu.video import decode
    from watchlist.compute.source import parse_source

    return (frame.image() for frame in decode(parse_source(clip)))


def opencv_frames(clip):
    video = cv2.VideoCapture(clip, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (frame := video.read()[1]) is not None:
        yield frame


if __name__ == "__main__":
    library, detector_file, embedder_file, clip, people = sys.argv[1:]
    cv2.setNumThreads(1)
    embed, threshold = globals()[library](detector_file, embedder_file)
    photos = sorted(Path(people).glob("*/*"))
    listed = np.array([embed([cv2.imread(str(photo))])[0] for photo in photos])
    listed /= np.linalg.norm(listed, axis=1, keepdims=True)
    video, found = (our_frames if library == "watchlist" else opencv_frames)(clip), set()
    while frames := list(islice(video, 8)):
        for vector in embed(frames):
            cosines = listed @ vector / np.linalg.norm(vector)
            if cosines.max() >= threshold:
                found.add(photos[cosines.argmax()].parent.name)
    for name in found:
        print(json.dumps({"person": name}))
