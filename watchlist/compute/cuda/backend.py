"""The back-end protocol on an NVIDIA card, where an image is a PyTorch tensor."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch

from watchlist.arrays import Floats, Pixels
from watchlist.compute.backend import Batch, Frame, Image, Network, Picked, PixelFormat, Product
from watchlist.compute.cuda import engine, video
from watchlist.compute.cuda.interpreter import Interpreter
from watchlist.compute.cuda.memory import download, upload
from watchlist.compute.cuda.network import CardNetwork, Limits, Runner, limits_for
from watchlist.compute.cuda.precision import in_precision
from watchlist.compute.cuda.warp import warp
from watchlist.compute.source import Demand, Source

_CPU = torch.device("cpu")


class CudaBackend:
    """See `Backend`. `runner` is "tensorrt" or "torch"; the rest lets tests do without a card."""

    # A frame from each of 64 cameras. Nothing waits for a batch to fill.
    batch = 64

    def __init__(self, runner: str, device: str = "cuda", precision: str = "float16") -> None:
        cv2.setNumThreads(1)
        self._runner, self._device, self._precision = runner, torch.device(device), precision
        self._card = torch.cuda.get_device_name() if device == "cuda" else device
        library = engine.version() if runner == "tensorrt" else f"PyTorch {torch.__version__}"
        self.name = f"{runner} ({library}, {precision}, {self._card})"

    def decode(self, source: Source, demand: Demand | None = None) -> Iterator[Frame]:
        return video.decode(source, self._device, demand)

    def warp(self, images: Sequence[Image], matrices: Floats, size: tuple[int, int]) -> Batch:
        return warp(images, matrices, size, self._device)

    def pixels(self, image: Image) -> Pixels:
        if isinstance(image, torch.Tensor):
            return download([image])[0]
        return np.asarray(image[:, :])

    def network(self, graph: Path, pixels: PixelFormat, side: int | None = None) -> Network:
        model, limits = onnx.load(graph), limits_for(side)
        plain = dict.fromkeys(limits, Interpreter(model, _CPU))
        runners = self._runners(graph, model, limits)
        network = CardNetwork(runners, pixels, self._device, getattr(torch, self._precision))
        network.check(CardNetwork(plain, pixels, _CPU, torch.float32), graph.stem)
        return network

    def product(self, rows: Floats) -> Product:
        # FP32, so that a cosine is on the same side of its bound as on the CPU.
        columns = torch.tensor(rows, dtype=torch.float32, device=self._device).T

        def reaching(vectors: Floats, least: float) -> Picked:
            products = upload(vectors, self._device, torch.float32) @ columns
            where = torch.nonzero(products >= least, as_tuple=True)
            owners, places, values = download([*where, products[where]])
            return owners, places, values

        return reaching

    def _runners(
        self, graph: Path, model: onnx.ModelProto, limits: list[Limits]
    ) -> dict[Limits, Runner]:
        if self._runner == "torch":
            typed = in_precision(model, self._precision)
            return dict.fromkeys(limits, Interpreter(typed, self._device))
        ports = model.graph.input[0].name, model.graph.output[0].name
        return {
            each: engine.Engine(engine.engine_file(graph, each, self._card), *ports)
            for each in limits
        }
