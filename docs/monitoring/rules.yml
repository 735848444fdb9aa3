# Alerts for Kafka Watchdog. Needs Prometheus 2.42 or later. See docs/monitoring.md.
# Micrometer's Prometheus registry exports times in seconds and its OTLP registry in milliseconds. These rules read both.
groups:
  - name: kafka-watchdog
    # Prometheus's default, one minute, would use up half of the warning time.
    interval: 15s
    rules:
      # No `for`: every second of waiting comes off the warning time. A gap drops to zero at each poll, so
      # `keep_firing_for` makes one page of a run of slow batches.
      - alert: KafkaWatchdogGapNearLimit
        expr: max by (application, group) (kafka_watchdog_poll_gap_ratio >= kafka_watchdog_warn_at_ratio)
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            A consumer of {{ $labels.group }} has not polled for {{ $value | humanizePercentage }} of its limit.
            {{- if printf "kafka_watchdog_kept_alive{application=%q, group=%q} == 1" $labels.application $labels.group | query }}
            A call is being kept alive, so it can outlast max.poll.interval.ms.{{ end }}
          runbook_url: docs/runbook.md#{{ if lt $value 1.0 }}slow-gap{{ else }}past-limit{{ end }}

      # The limit is that of the gap in progress. It dips in a join, and between calls under keep-alive, so finished
      # gaps are compared with its recent peak.
      - alert: KafkaWatchdogSlowP99
        expr: |
          max by (application, group) (
            kafka_watchdog_poll_gap_ms{quantile="0.99"} / 1000
              / ignoring (quantile) (
                max_over_time(kafka_watchdog_poll_gap_limit_seconds[1h])
                  or max_over_time(kafka_watchdog_poll_gap_limit_milliseconds[1h]) / 1000
              )
              >= kafka_watchdog_warn_at_ratio
          )
        labels:
          severity: warning
        annotations:
          summary: The P99 of the poll gap in {{ $labels.group }} is {{ $value | humanizePercentage }} of its limit.
          runbook_url: docs/runbook.md#slow-gap

      # The watchdog has already watched the backlog for a whole window before it reports this.
      - alert: KafkaWatchdogFallingBehind
        expr: sum by (application, group) (kafka_watchdog_problem{problem="falling-behind"}) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.group }} is not keeping up with its traffic on {{ $value }} of its consumers.'
          runbook_url: docs/runbook.md#falling-behind

      # kafka_watchdog_backlog_records replaces the client's records-lag, which leaves out what is fetched and not finished.
      - alert: KafkaWatchdogLongBacklog
        expr: >-
          sum by (application, group) (kafka_watchdog_backlog_records >= 0)
          and max by (application, group) (
          kafka_watchdog_backlog_drain_time_seconds or kafka_watchdog_backlog_drain_time_milliseconds / 1000
          ) > 1800
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.group }} has {{ printf "%.0f" $value }} records waiting, and needs over half an hour for them.'
          runbook_url: docs/runbook.md#falling-behind

      - alert: KafkaWatchdogDelayed
        expr: sum by (application, group) (kafka_watchdog_problem{problem="delayed"}) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Records wait longer than max-delay on {{ $value }} of the consumers of {{ $labels.group }}.
          runbook_url: docs/runbook.md#delayed

      - alert: KafkaWatchdogOutage
        expr: sum by (application, group) (kafka_watchdog_problem{problem="outage"}) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Every call fails on {{ $value }} of the consumers of {{ $labels.group }}.
          runbook_url: docs/runbook.md#outage

      # `for` is longer than the range, so that one bad record on a quiet topic is no alert.
      - alert: KafkaWatchdogRecordsGivenUp
        expr: >-
          100 * sum by (application, group) (rate(kafka_watchdog_given_up_records_total[5m]))
          / sum by (application, group) (rate(kafka_watchdog_finished_records_total[5m])) > 1
        for: 6m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.group }} gives up {{ printf "%.0f" $value }}% of its records.'
          runbook_url: docs/runbook.md#records-given-up

      - alert: KafkaWatchdogLeftPaused
        expr: sum by (application, group) (kafka_watchdog_problem{problem="paused"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: An operator paused {{ $value }} of the consumers of {{ $labels.group }} over half an hour ago.
          runbook_url: docs/runbook.md#paused

      # A hot key's partition is fetched again whenever its buffer has drained a little, so the gauge comes and goes.
      - alert: KafkaWatchdogPartitionBlocked
        expr: sum by (application, group) (max_over_time(kafka_watchdog_workers_blocked_partitions[1m])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The oldest records hold up all the others in {{ $value }} of the partitions of {{ $labels.group }}.
          runbook_url: docs/runbook.md#blocked-partition

      - alert: KafkaWatchdogEviction
        expr: |
          group by (application, group, cause) (
            increase(kafka_watchdog_departures_total{cause!="graceful"}[5m]) > 0
            or
            # increase() cannot see a counter that is above zero at its first scrape...
            (
              max_over_time(kafka_watchdog_departures_total{cause!="graceful"}[5m]) > 0
                unless last_over_time(kafka_watchdog_departures_total[1h] offset 5m)
                # (but when an old process is scraped for the first time, its count is old news)
                unless on (job, instance) (
                  time() - (process_start_time_seconds or process_start_time_milliseconds / 1000) > 3600
                    unless last_over_time(process_start_time_seconds[1h] offset 5m)
                    unless last_over_time(process_start_time_milliseconds[1h] offset 5m)
                )
            )
            or
            # ...nor one that is back at its old value after a restart under the same name.
            (
              kafka_watchdog_departures_total{cause!="graceful"} > 0
                and on (job, instance) time() - (process_start_time_seconds or process_start_time_milliseconds / 1000) < 300
            )
          )
        labels:
          severity: critical
        annotations:
          summary: A consumer of {{ $labels.group }} lost its membership ({{ $labels.cause }}). Uncommitted records will be repeated.
          runbook_url: docs/runbook.md#{{ $labels.cause }}

      - alert: KafkaWatchdogConsumerDead
        expr: sum by (application, group) (kafka_watchdog_problem{problem="dead"}) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.group }} has lost {{ $value }} of its consumers to an error.'
          runbook_url: docs/runbook.md#dead

      - alert: KafkaWatchdogConsumerStalled
        expr: sum by (application, group, problem) (kafka_watchdog_problem{problem=~"stalled|unreachable"}) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.group }} makes no progress on {{ $value }} of its consumers ({{ $labels.problem }}).'
          runbook_url: docs/runbook.md#{{ $labels.problem }}

      # Every member sees the same rebalance, so a sum would grow with the group's size.
      - record: group:kafka_watchdog_rebalances:increase10m
        expr: max by (application, group) (increase(kafka_watchdog_rebalances_total[10m]))

      # A rolling deploy rebalances as often as a storm does, but its members come, go or restart. So do those of a
      # crash loop, which is why that excuse runs out after an hour.
      - alert: KafkaWatchdogRebalanceStorm
        expr: |
          group:kafka_watchdog_rebalances:increase10m > 5
            unless on (group) (
              last_over_time(kafka_watchdog_rebalances_total[10m])
                unless (kafka_watchdog_rebalances_total and kafka_watchdog_rebalances_total offset 10m)
              or resets(kafka_watchdog_rebalances_total[10m]) > 0
            )
          or
          group:kafka_watchdog_rebalances:increase10m
            and min_over_time(group:kafka_watchdog_rebalances:increase10m[1h]) > 5
            and group:kafka_watchdog_rebalances:increase10m offset 1h
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.group }} rebalanced about {{ printf "%.0f" $value }} times in 10 minutes.'
          runbook_url: docs/runbook.md#rebalance-storm

      # Resolves an hour after the last consumer was seen, so that a retired group does not page for ever.
      # A random group id belongs to one process and ends with it. Such a group has not vanished while its listener
      # runs in another group or, if the listener's id is a UUID too, while another such listener runs.
      - alert: KafkaWatchdogConsumersVanished
        expr: |
          group by (application, group) (
            last_over_time(kafka_watchdog_poll_gap_ratio[1h])
              unless on (group) kafka_watchdog_poll_gap_ratio
              unless (
                last_over_time(kafka_watchdog_poll_gap_ratio[1h])
                  and on (group) count by (group) (group by (group, instance) (last_over_time(kafka_watchdog_poll_gap_ratio[1h]))) == 1
                  and on (job, application, listener) kafka_watchdog_poll_gap_ratio
              )
              unless (
                last_over_time(kafka_watchdog_poll_gap_ratio{listener=~".*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}.*"}[1h])
                  and on (job, application) kafka_watchdog_poll_gap_ratio{listener=~".*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}.*"}
              )
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No consumer of {{ $labels.group }} has reported for 5 minutes.
          runbook_url: docs/runbook.md#vanished-consumers
