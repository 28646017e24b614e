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
      - alert: WatchlistCameraBlind
        expr: sum by (camera) (watchlist_camera_state{state=~"connecting|down|blank|frozen"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Camera {{ $labels.camera }} sees nothing."}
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
        annotations: {summary: "Alarms are not reaching {{ $labels.receiver }}."}
      - alert: WatchlistDeadLetters
        expr: max(watchlist_dead_letters) > 0
        labels: {severity: warning}
        annotations: {summary: Some alarms were never delivered. Run `watchlist dead-letters list`.}
      # True alarms count too, so this asks for a look at `watchlist report`, and proves nothing.
      - alert: WatchlistManyAlarms
        expr: >
          sum by (instance, camera) (increase(watchlist_alarms_total[1d])) - 10
          > 5 * sum by (instance, camera) (increase(watchlist_passages_total[1d]))
          * on (instance) group_left watchlist_target_false_alarm_rate
        labels: {severity: warning}
        annotations: {summary: "Camera {{ $labels.camera }} alarms far more often than the target."}
