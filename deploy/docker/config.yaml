redis:
  url: redis://redis:6379/0
  password: {env: REDIS_PASSWORD}

# A container's clock is in UTC. Cameras' `hours`, expiry dates and the pages use this zone.
timezone: UTC

# These are addresses inside the container. The compose file publishes on loopback only.
metrics:
  listen: 0.0.0.0:9464
review:
  listen: 0.0.0.0:8464
  # Where people reach the page. Links in events start with it.
  public_url: http://127.0.0.1:8464

# Passwords go in cameras.env, beside this file, as ENTRANCE_PASSWORD=...
cameras: []
#  - name: entrance
#    url: rtsp://192.0.2.10:554/stream1
#    user: viewer
#    password: {env: ENTRANCE_PASSWORD}
