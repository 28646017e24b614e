# Set REDIS_PASSWORD and GRAFANA_PASSWORD in a file named .env here. Neither has a default.
name: watchlist

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  watchlist:
    <<: *confined
    build: {context: ../.., dockerfile: deploy/docker/Dockerfile}
    depends_on: [redis]
    env_file: [{path: cameras.env, required: false}]
    environment:
      WATCHLIST_CONFIG: /etc/watchlist/config.yaml
      REDIS_PASSWORD: ${REDIS_PASSWORD:?set it in .env}
    volumes:
      - ./config.yaml:/etc/watchlist/config.yaml:ro
      - state:/var/lib/watchlist
    ports: ["127.0.0.1:8464:8464"]
    stop_grace_period: 15s

  redis:
    <<: *confined
    image: redis:7.2
    user: redis
    # A server that was killed while rewriting leaves files that no erasure would ever reach.
    entrypoint: [sh, -c, 'find /data -name "temp-*" -type f -delete && exec "$$@"', sh]
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
    volumes: [redis:/data]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    volumes:
      - ../monitoring:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ../monitoring/grafana:/etc/grafana/provisioning:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

volumes: {state: {}, redis: {}, prometheus: {}, grafana: {}}
