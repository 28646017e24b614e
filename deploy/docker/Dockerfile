# From the repository's root: docker build -f deploy/docker/Dockerfile -t watchlist .
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/watchlist \
    && /opt/watchlist/bin/pip install --no-cache-dir -c /source/constraints.txt /source

FROM python:3.11-slim-bookworm
COPY --from=build /opt/watchlist /opt/watchlist
RUN useradd --uid 10001 --home-dir /var/lib/watchlist watchlist \
    && install -d -m 700 -o watchlist /var/lib/watchlist
ENV PATH=/opt/watchlist/bin:$PATH WATCHLIST_HOME=/var/lib/watchlist
USER 10001
VOLUME /var/lib/watchlist
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz', timeout=5)"]
ENTRYPOINT ["watchlist"]
CMD ["run", "--quiet", "--log-json"]
