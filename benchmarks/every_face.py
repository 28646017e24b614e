"""Embeds every face of every frame, and prints who was found: LIBRARY DETECTOR EMBEDDER CLIP DIR.

It runs in each library's own environment, on one thread, which is how they use the least CPU.
Each library keeps its own threshold.
"""

import json
import os
import sys
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cv2
import numpy as np


def opencv(detector_file, embedder_file):
    detector = cv2.FaceDetectorYN.create(detector_file, "", (320, 320), 0.6)
    recogniser = cv2.FaceRecognizerSF.create(embedder_file, "")

    def embed(image):
        if tuple(detector.getInputSize()) != image.shape[1::-1]:
            detector.setInputSize(image.shape[1::-1])
        faces = detector.detect(image)[1]
        crops = (recogniser.alignCrop(image, face) for face in ([] if faces is None else faces))
        return [recogniser.feature(crop)[0].copy() for crop in crops]

    return embed, 0.363


def deepface(detector_file, embedder_file):
    weights = Path(os.environ["DEEPFACE_HOME"]) / ".deepface/weights"
    weights.mkdir(parents=True)
    (weights / "face_detection_yunet_2023mar.onnx").symlink_to(detector_file)
    (weights / "face_recognition_sface_2021dec.onnx").symlink_to(embedder_file)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["yunet_score_threshold"] = "0.6"  # noqa: SIM112
    import onnxruntime

    # DeepFace has no setting for its threads.
    options, session = onnxruntime.SessionOptions(), onnxruntime.InferenceSession
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession = lambda path, *_, **__: session(path, options)
    from deepface import DeepFace

    def embed(image):
        faces = DeepFace.represent(image, "SFace", False, detector_backend="yunet")
        return [np.array(face["embedding"]) for face in faces if face["face_confidence"]]

    return embed, 1 - 0.593


def watchlist(*_):
    from tests.support.models import FILES
    from watchlist.compute.cpu.backend import CpuBackend
    from watchlist.vision.encoder import Encoder

    encoder = Encoder(CpuBackend(), FILES)

    def embed(image):
        (faces,) = encoder.detector.in_frames([image])
        return (
            encoder.embed(encoder.crops([image] * len(faces), faces.points_xy))
            if len(faces)
            else []
        )

    return embed, 0.363


if __name__ == "__main__":
    library, detector_file, embedder_file, clip, people = sys.argv[1:]
    cv2.setNumThreads(1)
    embed, threshold = globals()[library](detector_file, embedder_file)
    photos = sorted(Path(people).glob("*/*"))
    listed = np.array([embed(cv2.imread(str(photo)))[0] for photo in photos])
    listed /= np.linalg.norm(listed, axis=1, keepdims=True)
    video, found = cv2.VideoCapture(clip, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]), set()
    while (frame := video.read()[1]) is not None:
        for vector in embed(frame):
            cosines = listed @ vector / np.linalg.norm(vector)
            if cosines.max() >= threshold:
                found.add(photos[cosines.argmax()].parent.name)
    for name in found:
        print(json.dumps({"person": name}))
