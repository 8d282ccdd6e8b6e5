apiVersion: 1
providers:
  - name: cleave
    type: file
    options: {path: /etc/grafana/dashboards}
