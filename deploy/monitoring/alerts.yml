groups:
  - name: watchlist
    rules:
      - alert: WatchlistDown
        expr: up{job="watchlist"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: The daemon does not answer.}
      - alert: WatchlistNotReady
        expr: watchlist_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The daemon cannot use Redis, or is stuck. /readyz says which."}
      - alert: WatchlistStoreLostData
        expr: max(watchlist_store_lost_data) > 0
        labels: {severity: critical}
        annotations: {summary: "Redis has lost data. Run `watchlist restore` before any restart."}
      - alert: WatchlistCameraBlind
        expr: sum by (camera) (watchlist_camera_state{state=~"connecting|down|blank|frozen"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Camera {{ $labels.camera }} sees nothing."}
      - alert: WatchlistCameraTurned
        expr: sum by (camera) (watchlist_camera_state{state="turned"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Faces on {{ $labels.camera }} are not upright. Set its `rotate`."}
      - alert: WatchlistCameraUnwatched
        expr: max(watchlist_unwatched_cameras) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "A camera has no daemon. Run `watchlist status`."}
      - alert: WatchlistOverloaded
        expr: >
          sum by (camera) (rate(watchlist_frames_total{fate="dropped"}[5m]))
          / sum by (camera) (rate(watchlist_frames_total[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over a quarter of the frames of {{ $labels.camera }} are dropped."}
      - alert: WatchlistAlarmLost
        expr: increase(watchlist_lost_alarms_total[1h]) > 0
        labels: {severity: critical}
        annotations: {summary: An alarm could not be kept anywhere.}
      - alert: WatchlistDeliveryBehind
        expr: max by (receiver) (watchlist_delivery_backlog) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Events are not reaching {{ $labels.receiver }}."}
      - alert: WatchlistDeadLetters
        expr: max(watchlist_dead_letters) > 0
        labels: {severity: warning}
        annotations: {summary: Some events were never delivered. Run `watchlist dead-letters list`.}
      - alert: WatchlistErasureFailing
        expr: watchlist_task_failing{task="erasing what has expired"} == 1 and ignoring (task) watchlist_ready == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Data is kept past its time. Run `watchlist purge` to see why."}
      - alert: WatchlistOutputUnread
        expr: watchlist_unprinted_lines > 0 or increase(watchlist_dropped_lines_total[1h]) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Nothing reads the daemon's {{ $labels.stream }}."}
      # The lower end of a 95% interval, so that a few rejections at a quiet site are no alert.
      - alert: WatchlistFalseAlarmsAboveTarget
        expr: max(watchlist_realised_false_alarm_rate_low) > max(watchlist_target_false_alarm_rate)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Reviewers reject more alarms than the target allows. Run `watchlist report --days 7`.
      # True alarms count too, so this asks for a look at `watchlist report`, and proves nothing.
      - alert: WatchlistManyAlarms
        expr: >
          sum by (instance, camera) (increase(watchlist_alarms_total[1d])) - 10
          > 5 * sum by (instance, camera) (increase(watchlist_passages_total[1d]))
          * on (instance) group_left watchlist_target_false_alarm_rate
        labels: {severity: warning}
        annotations: {summary: "Camera {{ $labels.camera }} alarms far more often than the target."}
