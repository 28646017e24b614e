# Every setting, at its default; commented lines are examples. Unknown keys are errors.
# A secret is written as the text itself, as {env: NAME}, or as {file: PATH}.
# SIGHUP reloads the settings from here down to the end of `cameras`. The rest need a restart.

# The share of passing strangers who may raise an alarm. A lower rate finds fewer listed people.
far: 0.001
# Frames analysed a second on each camera; 0 for all. Below 5, fewer small faces are found.
fps: 10
# Narrower faces, in pixels, are not compared with the list. At least 16.
min_face: 16
# Someone who is out of a camera's view for this many seconds raises a new alarm on return.
passage_gap_s: 10

cameras: []
#  - name: entrance
#    # RTSP, HTTP, a device such as /dev/video0, or a file.
#    url: rtsp://192.0.2.10:554/stream1
#    # Taken literally, so a password may hold any character.
#    user: viewer
#    password: {file: /etc/watchlist/entrance.password}
#    fps: 5
#    min_face: 24
#    # Faces centred in [left, top, right, bottom], as shares of the picture, are not compared.
#    ignore_zones: [[0, 0, 0.25, 1]]
#    # In local time. Outside these hours the camera is not even connected.
#    hours: [mon-fri 07:00-19:00, sat 22:00-02:00]
#    # Watch for these lists only. Ignored people are ignored on every camera.
#    lists: [default, trespass]

# auto, cpu, tensorrt or torch. auto takes a GPU if there is one that can be used.
backend: auto

# A folder with the model files under their official names. Nothing is downloaded if it is set.
# models: /opt/watchlist/models

detection:
  # Lower finds more faces, and more things that are not faces.
  min_score: 0.6
  # Frames are searched at no more than this many pixels along the longer side, and faces need
  # about 12 pixels at that size. Cost grows with its square. Embedding uses the full frame.
  side: 960

redis:
  # With no url, a private server runs in the state folder, and ends after this long unused.
  idle_minutes: 10
  # redis://, rediss:// for TLS, or unix:///PATH. Version 7 or later.
  # url: rediss://redis.example.org:6379/0
  # password: {env: REDIS_PASSWORD}
  # ca_file: /etc/watchlist/ca.pem
  # With Sentinel, the url's host is the name of the monitored master.
  # sentinels: [192.0.2.21:26379, 192.0.2.22:26379, 192.0.2.23:26379]

# /metrics, /healthz and /readyz. If a port is taken, a free one is used, and `status` shows it.
metrics:
  listen: 127.0.0.1:9464

review:
  listen: 127.0.0.1:8464
  # Set this when an HTTPS proxy is the only way in. Cookies are then sent over HTTPS only, and
  # sign-in limits go by the proxy's X-Forwarded-For.
  behind_https_proxy: false
  # 2 needs two different people to confirm an alarm. One can always reject it.
  reviewers: 1

# Counted from the alarm. The alarm's own record holds neither name nor face.
retention:
  rejected_face_hours: 72
  face_days: 30
  alarm_days: 365

delivery:
  # An alarm that still cannot be delivered at this age becomes a dead letter.
  give_up_hours: 24
  # Disk for alarms while Redis is away. One takes about 10 kB.
  spool_mb: 100
  webhooks: []
#    - name: guard-desk
#      url: https://desk.example.org/alarms
#      secret: {env: DESK_SECRET}
#  mqtt:
#    host: broker.example.org
#    port: 1883
#    tls: false
#    ca_file: /etc/watchlist/ca.pem
#    user: watchlist
#    password: {env: MQTT_PASSWORD}
#    # Alarms go to TOPIC/alarms.
#    topic: watchlist
#    # Announce an event entity to Home Assistant.
#    home_assistant: false
