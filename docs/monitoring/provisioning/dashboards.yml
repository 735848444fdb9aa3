apiVersion: 1
providers:
  - name: kafka-watchdog
    type: file
    options:
      path: /etc/grafana/dashboards
