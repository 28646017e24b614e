# The daemon and every operator's commands read this file, so that all share one list.
redis:
  url: unix:///run/watchlist/redis.sock

# Cameras' `hours`, expiry dates and the pages use the machine's zone, unless this is set.
# timezone: Europe/London

# With no way out to the models' makers, put their files in a folder that all can read.
# models: /opt/watchlist-models

# Passwords go in /etc/watchlist/secrets.env, which only root reads, as ENTRANCE_PASSWORD=...
cameras: []
#  - name: entrance
#    url: rtsp://192.0.2.10:554/stream1
#    user: viewer
#    password: {env: ENTRANCE_PASSWORD}
