"""Every setting, with its default and limits. The example `config.yaml` explains each."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from watchlist.settings.base import Positive, Section, TimeZone
from watchlist.settings.cameras import CameraSettings, Detection, FacePixels, Fps
from watchlist.settings.daemon import Delivery, MetricsSettings, ReviewSettings
from watchlist.settings.store import Redis, Retention

BackendName = Literal["auto", "cpu", "tensorrt", "torch"]


class Settings(Section):
    """The whole of `config.yaml`."""

    far: float = Field(default=0.001, gt=0, le=0.5)
    fps: Fps = 10
    min_face: FacePixels = 16
    passage_gap_s: Positive = 10
    timezone: TimeZone | None = None
    models: Path | None = None
    backend: BackendName = "auto"
    cameras: tuple[CameraSettings, ...] = ()
    detection: Detection = Field(default_factory=Detection)
    redis: Redis = Field(default_factory=Redis)
    metrics: MetricsSettings = Field(default_factory=MetricsSettings)
    review: ReviewSettings = Field(default_factory=ReviewSettings)
    retention: Retention = Field(default_factory=Retention)
    delivery: Delivery = Field(default_factory=Delivery)

    @property
    def live_cameras(self) -> list[str]:
        """The names of the configured cameras that are not files."""
        return [camera.name for camera in self.cameras if not os.path.isfile(camera.url)]  # noqa: PTH113

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        for group in (self.cameras, self.delivery.receivers):
            names = [item.name for item in group]
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"the name {twice} is used twice")
        return self
