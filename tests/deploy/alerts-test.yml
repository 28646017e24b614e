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
            exp_annotations: {summary: "Alarms are not reaching desk."}
      - eval_time: 55m
        alertname: WatchlistDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Some alarms were never delivered. Run `watchlist dead-letters list`."}
      - eval_time: 55m
        alertname: WatchlistManyAlarms
        exp_alerts:
          - exp_labels: {camera: door, instance: a, severity: warning}
            exp_annotations: {summary: "Camera door alarms far more often than the target."}
