# From the repository's root: docker build -f deploy/docker/Dockerfile -t watchlist .
# For an NVIDIA card, add --target gpu, and run the image with --gpus all.
FROM python:3.11-slim-bookworm AS build-cpu
COPY . /source
RUN python -m venv /opt/watchlist \
    && /opt/watchlist/bin/pip install --no-cache-dir -c /source/constraints.txt /source

FROM build-cpu AS build-gpu
RUN /opt/watchlist/bin/pip install --no-cache-dir -c /source/constraints.txt '/source[gpu]'

FROM python:3.11-slim-bookworm AS base
RUN useradd --uid 10001 --home-dir /var/lib/watchlist watchlist \
    && install -d -m 700 -o watchlist /var/lib/watchlist
ENV PATH=/opt/watchlist/bin:$PATH WATCHLIST_HOME=/var/lib/watchlist
USER 10001
VOLUME /var/lib/watchlist
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz', timeout=5)"]
ENTRYPOINT ["watchlist"]
CMD ["run", "--quiet", "--log-json"]

FROM base AS gpu
COPY --from=build-gpu /opt/watchlist /opt/watchlist
# The back end is named, so that a container without a card fails instead of using the CPU.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video WATCHLIST_BACKEND=tensorrt

FROM base AS cpu
COPY --from=build-cpu /opt/watchlist /opt/watchlist
