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
# The site's time zone, for `hours` and every time shown. By default, the machine's.
# timezone: Europe/Berlin

cameras: []
#  - name: entrance
#    # RTSP, HTTP video, MJPEG, a JPEG snapshot URL, a device such as /dev/video0, or a file.
#    url: rtsp://192.0.2.10:554/stream1
#    # Taken literally, so a password may hold any character.
#    user: viewer
#    password: {file: /etc/watchlist/entrance.password}
#    # The camera's small sub-stream. While nothing moves in it, `url` is not decoded.
#    motion_url: rtsp://192.0.2.10:554/stream2
#    # For RTSP: tcp, udp, or auto, which takes TCP if the camera has it.
#    transport: auto
#    # For https:// and rtsps://: the camera's self-signed certificate, or its authority's.
#    ca_file: /etc/watchlist/entrance.pem
#    # For a USB camera. By default, the largest up to 1920x1080.
#    size: 1280x720
#    # Turn the picture clockwise by 90, 180 or 270 degrees.
#    rotate: 90
#    # The true shape of a picture that arrives squeezed, before it is turned.
#    aspect: "16:9"
#    fps: 5
#    min_face: 24
#    # Faces centred in [left, top, right, bottom], as shares of the picture, are not compared.
#    ignore_zones: [[0, 0, 0.25, 1]]
#    # In the site's time zone. Outside these hours the camera is not even connected.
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
  # Frames are searched at 960 pixels along the longer side, and those above 1080p at half size.
  # Faces need about 12 pixels at that size. A number here shrinks every frame to fit it instead.
  # side: 960

redis:
  # With no url, a private server runs in the state folder, and ends after this long unused.
  idle_minutes: 10
  # After an erasure, have Redis rewrite its log and snapshot. Turn this off only where the
  # provider forbids that.
  rewrite_files: true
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
  # The address at which people reach the page. Links in events start with it.
  # public_url: https://watch.example.org
  # Set this when an HTTPS proxy is the only way in. Cookies are then sent over HTTPS only, and
  # sign-in limits go by the proxy's X-Forwarded-For.
  behind_https_proxy: false
  # 2 needs two different people to confirm an alarm. One can always reject it. The store keeps
  # this rule, and only `watchlist alarms reviewers 1` lowers it.
  reviewers: 1

# Counted from the alarm. The alarm's own record holds neither name nor face. The store keeps these
# values, and adopts one that is set here.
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
#      # The next four apply to mqtt too.
#      # Any of alarm, alarm.confirmed, alarm.rejected and camera.health.
#      events: [alarm]
#      # Only the events of these lists and cameras. By default, all.
#      lists: [trespass]
#      cameras: [entrance]
#      # Also send why the person is listed, and the camera's image of the face.
#      include: [reason, image]
#  mqtt:
#    host: broker.example.org
#    port: 1883
#    tls: false
#    ca_file: /etc/watchlist/ca.pem
#    user: watchlist
#    password: {env: MQTT_PASSWORD}
#    # Topics start with this: TOPIC/alarms, TOPIC/status and so on.
#    topic: watchlist
#    # Announce the events, and a health sensor for each camera, to Home Assistant.
#    home_assistant: false
