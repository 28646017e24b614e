# All is well for half an hour, and then everything goes wrong at once.
rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="watchlist"}', values: 1x29 0x30}
      - {series: 'watchlist_ready', values: 1x29 0x30}
      - {series: 'watchlist_camera_state{camera="door",state="frozen"}', values: 0x29 1x30}
      - {series: 'watchlist_camera_state{camera="yard",state="off-hours"}', values: 1x60}
      - {series: 'watchlist_frames_total{camera="door",fate="analysed"}', values: 0+600x60}
      - {series: 'watchlist_frames_total{camera="door",fate="dropped"}', values: 0x29 600+600x30}
      - {series: 'watchlist_lost_alarms_total', values: 0x29 1x30}
      - {series: 'watchlist_delivery_backlog{receiver="desk"}', values: 0x29 3x30}
      - {series: 'watchlist_dead_letters', values: 0x29 1x30}
      - {series: 'watchlist_alarms_total{instance="a",camera="door"}', values: 1x29 2+1x30}
      - {series: 'watchlist_passages_total{instance="a",camera="door"}', values: 0+10x60}
      - {series: 'watchlist_target_false_alarm_rate{instance="a"}', values: 0.001x60}
      - {series: 'watchlist_store_lost_data', values: 0x29 1x30}
      - {series: 'watchlist_camera_state{camera="gate",state="turned"}', values: 0x29 1x30}
      - {series: 'watchlist_camera_state{camera="hall",state="standby"}', values: 1x60}
      - {series: 'watchlist_unwatched_cameras', values: 0x10 1 0x17 1x30}
      - {series: 'watchlist_unprinted_lines{stream="stdout"}', values: 0x10 2 0x17 4x30}
      - {series: 'watchlist_dropped_lines_total{stream="stderr"}', values: 0x29 1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 28m, exp_samples: []}
    alert_rule_test:
      - eval_time: 55m
        alertname: WatchlistDown
        exp_alerts:
          - exp_labels: {job: watchlist, severity: critical}
            exp_annotations: {summary: "The daemon does not answer."}
      - eval_time: 55m
        alertname: WatchlistNotReady
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The daemon cannot use Redis, or is stuck. /readyz says which."}
      - eval_time: 55m
        alertname: WatchlistCameraBlind
        exp_alerts:
          - exp_labels: {camera: door, severity: critical}
            exp_annotations: {summary: "Camera door sees nothing."}
      - eval_time: 55m
        alertname: WatchlistOverloaded
        exp_alerts:
          - exp_labels: {camera: door, severity: warning}
            exp_annotations: {summary: "Over a quarter of the frames of door are dropped."}
      - eval_time: 55m
        alertname: WatchlistAlarmLost
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "An alarm could not be kept anywhere."}
      - eval_time: 55m
        alertname: WatchlistDeliveryBehind
        exp_alerts:
          - exp_labels: {receiver: desk, severity: critical}
            exp_annotations: {summary: "Events are not reaching desk."}
      - eval_time: 55m
        alertname: WatchlistDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Some events were never delivered. Run `watchlist dead-letters list`."}
      - eval_time: 55m
        alertname: WatchlistManyAlarms
        exp_alerts:
          - exp_labels: {camera: door, instance: a, severity: warning}
            exp_annotations: {summary: "Camera door alarms far more often than the target."}
      - eval_time: 30m
        alertname: WatchlistStoreLostData
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Redis has lost data. Run `watchlist restore` before any restart."}
      - eval_time: 55m
        alertname: WatchlistCameraTurned
        exp_alerts:
          - exp_labels: {camera: gate, severity: critical}
            exp_annotations: {summary: "Faces on gate are not upright. Set its `rotate`."}
      - eval_time: 12m
        alertname: WatchlistCameraUnwatched
        exp_alerts: []
      - eval_time: 55m
        alertname: WatchlistCameraUnwatched
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A camera has no daemon. Run `watchlist status`."}
      - eval_time: 55m
        alertname: WatchlistOutputUnread
        exp_alerts:
          - exp_labels: {stream: stdout, severity: warning}
            exp_annotations: {summary: "Nothing reads the daemon's stdout."}
          - exp_labels: {stream: stderr, severity: warning}
            exp_annotations: {summary: "Nothing reads the daemon's stderr."}
  # Erasure fails on two daemons. The second has no Redis at all, which has an alert of its own.
  - interval: 1m
    input_series:
      - {series: 'watchlist_task_failing{instance="a",task="erasing what has expired"}', values: 1x20}
      - {series: 'watchlist_task_failing{instance="b",task="erasing what has expired"}', values: 1x20}
      - {series: 'watchlist_ready{instance="a"}', values: 1x20}
      - {series: 'watchlist_ready{instance="b"}', values: 0x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: WatchlistErasureFailing
        exp_alerts:
          - exp_labels: {instance: a, task: erasing what has expired, severity: warning}
            exp_annotations: {summary: "Data is kept past its time. Run `watchlist purge` to see why."}
  # An hour each: no passages yet, above the target within chance, and clearly above it.
  - interval: 1m
    input_series:
      - {series: 'watchlist_target_false_alarm_rate', values: 0.001x180}
      - {series: 'watchlist_realised_false_alarm_rate', values: _x60 0.003x120}
      - {series: 'watchlist_realised_false_alarm_rate_low', values: _x60 0.0006x59 0.002x60}
    alert_rule_test:
      - eval_time: 55m
        alertname: WatchlistFalseAlarmsAboveTarget
        exp_alerts: []
      - eval_time: 115m
        alertname: WatchlistFalseAlarmsAboveTarget
        exp_alerts: []
      - eval_time: 175m
        alertname: WatchlistFalseAlarmsAboveTarget
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Reviewers reject more alarms than the target allows. Run `watchlist report --days 7`."}
