# Cleave, Prometheus and Grafana on this machine's loopback address. From this folder:
#   GRAFANA_PASSWORD=... docker compose --profile demo up
name: cleave

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  cleave:
    <<: *confined
    build: ../..
    ports: ["127.0.0.1:7070:7070"]
    volumes:
      - cleave:/var/lib/cleave
      - ./config:/etc/cleave:ro
    stop_grace_period: 35s  # Longer than the daemon's shutdown_grace.

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus:/prometheus
      - ../prometheus:/etc/prometheus:ro

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana's admin user}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/cleave.json
    volumes:
      - grafana:/var/lib/grafana
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus]

  demo-load:
    <<: *confined
    profiles: [demo]
    build: ../..
    command: [/demo-load]
    volumes:
      - cleave:/var/lib/cleave
      - ./demo-load:/demo-load:ro
    depends_on:
      cleave: {condition: service_healthy}

volumes:
  cleave:
  prometheus:
  grafana:
