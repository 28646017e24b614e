global:
  scrape_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: watchlist
    static_configs:
      - targets: [watchlist:9464]
