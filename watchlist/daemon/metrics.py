"""Prometheus metrics. No label ever holds a person's name or id."""

import math

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

# From one network run to a long stall, and finest where a live frame is usually decided.
_SECONDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2, 5, 15)


class Metrics:
    """One daemon's metrics, in a registry of their own."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter, gauge, histogram = self.counter, self.gauge, self.histogram

        self.info = gauge("info", "Always 1.", "version", "backend", "encoder")
        self.ready = gauge("ready", "1 while /readyz answers 200.")
        self.failing = gauge("task_failing", "1 while a repeating task's last try failed.", "task")
        self.unprinted = gauge("unprinted_lines", "Lines that wait for their reader.", "stream")
        self.dropped_lines = counter("dropped_lines", "Lines that were never printed.", "stream")
        self.frames = counter(
            "frames", "Frames due: analysed, still (nothing moved) or dropped.", "camera", "fate"
        )
        self.frame_age = histogram("frame_age_seconds", "From a frame's arrival to its decision.")
        self.stage = histogram("stage_seconds", "Time that one batch spends in a stage.", "stage")
        self.batch = histogram(
            "batch_size", "Items in one batch.", "of", buckets=(1, 2, 4, 8, 16, 32, 64, 128)
        )
        self.camera_state = gauge("camera_state", "1 for a camera's state.", "camera", "state")
        self.unwatched = gauge("unwatched_cameras", "The site's cameras whose daemon is gone.")
        self.reconnects = counter("camera_reconnects", "Connections lost or refused.", "camera")
        self.passages = counter(
            "passages",
            "People who passed, each counted once however often their track broke.",
            "camera",
        )
        self.alarms = counter("alarms", "Alarms raised.", "camera")
        self.alarm_latency = histogram(
            "alarm_latency_seconds", "From the deciding frame's arrival to the stored alarm."
        )
        self.far = gauge("target_false_alarm_rate", "Share of strangers who may raise an alarm.")
        self.realised_far = gauge(
            "realised_false_alarm_rate", "Rejected alarms for each passing stranger, over 7 days."
        )
        self.realised_far_low = gauge(
            "realised_false_alarm_rate_low", "The lower end of that rate's 95% interval."
        )
        for unknown in (self.realised_far, self.realised_far_low):
            unknown.set(math.nan)
        self.threshold = gauge("threshold_psi", "The threshold for the whole list.")
        self.entries = gauge("list_entries", "Entries that can raise an alarm.")
        self.list_version = gauge("list_version", "Changes to the list that this daemon has seen.")
        self.store_loss = gauge("store_lost_data", "1 from a flushed or cut Redis until a restore.")
        self.unstored = gauge("unstored_alarms", "Alarms waiting on disk or in memory for Redis.")
        self.lost = counter(
            "lost_alarms", "Alarms that Redis, disk and memory all had no room for."
        )
        self.pending = gauge("pending_reviews", "Alarms that nobody has decided on.")
        self.deliveries = counter("deliveries", "Delivery attempts.", "receiver", "outcome")
        self.backlog = gauge("delivery_backlog", "Events not yet delivered.", "receiver")
        self.dead_letters = gauge("dead_letters", "Deliveries that were given up.")

    def counter(self, name: str, text: str, *labels: str) -> Counter:
        """Add `watchlist_NAME_total`."""
        return Counter(name, text, labels, "watchlist", registry=self.registry)

    def gauge(self, name: str, text: str, *labels: str) -> Gauge:
        """Add `watchlist_NAME`."""
        return Gauge(name, text, labels, "watchlist", registry=self.registry)

    def histogram(
        self, name: str, text: str, *labels: str, buckets: tuple[float, ...] = _SECONDS
    ) -> Histogram:
        """Add `watchlist_NAME`, with buckets for durations unless others are given."""
        return Histogram(name, text, labels, "watchlist", registry=self.registry, buckets=buckets)
