apiVersion: 1
providers:
  - name: watchlist
    options: {path: /etc/grafana/provisioning/dashboards}
