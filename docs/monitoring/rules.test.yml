# promtool test rules rules.test.yml
# Whole fleets are simulated in .ci/monitoring/fleet.test.js.
rule_files: [rules.yml]
evaluation_interval: 15s

tests:
  - name: a hang pages once for the group, 105 s before a 300 s limit, and then points at past-limit
    interval: 15s
    input_series:
      # The gap is just short of warn-at when scraped at 3m, so the alert loses a whole scrape.
      - {series: 'kafka_watchdog_poll_gap_ratio{group="orders", instance="a"}', values: '0+0.05x11 0.599 0.65+0.05x12'}
      - {series: 'kafka_watchdog_poll_gap_ratio{group="orders", instance="b"}', values: '0+0.048x25'}
      - {series: 'kafka_watchdog_warn_at_ratio{group="orders", instance="a"}', values: '0.6x25'}
      - {series: 'kafka_watchdog_warn_at_ratio{group="orders", instance="b"}', values: '0.6x25'}
    alert_rule_test:
      - {eval_time: 3m, alertname: KafkaWatchdogGapNearLimit}
      - eval_time: 3m15s
        alertname: KafkaWatchdogGapNearLimit
        exp_alerts:
          - exp_labels: {group: orders, severity: critical}
            exp_annotations:
              summary: A consumer of orders has not polled for 65% of its limit.
              runbook_url: docs/runbook.md#slow-gap
      - eval_time: 6m
        alertname: KafkaWatchdogGapNearLimit
        exp_alerts:
          - exp_labels: {group: orders, severity: critical}
            exp_annotations:
              summary: A consumer of orders has not polled for 120% of its limit.
              runbook_url: docs/runbook.md#past-limit

  - name: warn-at 50% pages 135 s before a 300 s limit
    interval: 15s
    input_series:
      - {series: 'kafka_watchdog_poll_gap_ratio{group="orders"}', values: '0+0.05x9 0.499 0.55'}
      - {series: 'kafka_watchdog_warn_at_ratio{group="orders"}', values: '0.5x11'}
    promql_expr_test:
      - {eval_time: 2m30s, expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})'}
      - {eval_time: 2m45s, expr: *firing, exp_samples: &gap [{labels: '{alertname="KafkaWatchdogGapNearLimit"}', value: 1}]}

  - name: a run of slow batches is one page, which ends after the last
    interval: 1m
    input_series:
      - {series: 'kafka_watchdog_poll_gap_ratio{group="orders"}', values: '0.7 0.9 0.1 0.3 0.5 0.7 0.9 0x10'}
      - {series: 'kafka_watchdog_warn_at_ratio{group="orders"}', values: '0.6x17'}
    promql_expr_test:
      - {eval_time: 4m45s, expr: *firing, exp_samples: *gap}
      - {eval_time: 13m, expr: *firing}

  - name: a call kept alive is measured against keep-alive, and the page says so
    interval: 1m
    input_series:
      # Keep-alive is 30m. The group's name holds what a careless template would take for PromQL.
      - {series: 'kafka_watchdog_poll_gap_ratio{application="shop", group="a\"}b"}', values: '0+0.03333333x21'}
      - {series: 'kafka_watchdog_kept_alive{application="shop", group="a\"}b"}', values: '0x3 1x17'}
      - {series: 'kafka_watchdog_warn_at_ratio{application="shop", group="a\"}b"}', values: '0.6x21'}
      - {series: 'kafka_watchdog_poll_gap_limit_seconds{application="shop", group="a\"}b"}', values: '1800x21'}
      - {series: 'kafka_watchdog_poll_gap_ms{application="shop", group="a\"}b", quantile="0.99"}', values: '900000x21'}
    promql_expr_test:
      - {eval_time: 17m, expr: 'count_over_time(ALERTS[1h])'}
    alert_rule_test:
      - eval_time: 21m
        alertname: KafkaWatchdogGapNearLimit
        exp_alerts:
          - exp_labels: {application: shop, group: 'a"}b', severity: critical}
            exp_annotations:
              summary: >-
                A consumer of a"}b has not polled for 70% of its limit.
                A call is being kept alive, so it can outlast max.poll.interval.ms.
              runbook_url: docs/runbook.md#slow-gap

  - name: the P99 is compared with each consumer's own limit
    interval: 1m
    input_series:
      - {series: 'kafka_watchdog_poll_gap_ms{group="orders", quantile="0.99"}', values: '179000 180000 290000'}
      - {series: 'kafka_watchdog_poll_gap_limit_seconds{group="orders"}', values: '300x2'}
      - {series: 'kafka_watchdog_warn_at_ratio{group="orders"}', values: '0.6x2'}
      - {series: 'kafka_watchdog_poll_gap_ms{group="reports", quantile="0.99"}', values: '290000x2'}
      - {series: 'kafka_watchdog_poll_gap_limit_seconds{group="reports"}', values: '900x2'}
      - {series: 'kafka_watchdog_warn_at_ratio{group="reports"}', values: '0.6x2'}
    alert_rule_test:
      - {eval_time: 45s, alertname: KafkaWatchdogSlowP99}
      - eval_time: 1m
        alertname: KafkaWatchdogSlowP99
        exp_alerts:
          - exp_labels: {group: orders, severity: warning}
            exp_annotations:
              summary: The P99 of the poll gap in orders is 60% of its limit.
              runbook_url: docs/runbook.md#slow-gap

  - name: the P99 is not compared with a limit that is shorter for a moment
    interval: 1m
    input_series:
      # A 15-minute call under a keep-alive of 30m, then the interval while idle, then the session timeout in a join.
      - {series: 'kafka_watchdog_poll_gap_ms{group="orders", quantile="0.99"}', values: '0x14 900000x10'}
      - {series: 'kafka_watchdog_poll_gap_limit_seconds{group="orders"}', values: '1800x14 300x8 45 300'}
      - {series: 'kafka_watchdog_warn_at_ratio{group="orders"}', values: '0.6x25'}
    promql_expr_test:
      - {eval_time: 25m, expr: 'count_over_time(ALERTS[1h])'}

  - name: each lasting problem has its own alert
    interval: 1m
    input_series:
      - {series: 'kafka_watchdog_problem{group="orders", instance="a", problem="falling-behind"}', values: '0 1x4'}
      - {series: 'kafka_watchdog_problem{group="orders", instance="b", problem="falling-behind"}', values: '0 1x4'}
      - {series: 'kafka_watchdog_problem{group="orders", instance="c", problem="dead"}', values: '0 1x4'}
      - {series: 'kafka_watchdog_problem{group="orders", instance="d", problem="stalled"}', values: '0 1x4'}
      - {series: 'kafka_watchdog_problem{group="mail", instance="a", problem="unreachable"}', values: '0 1x4'}
      - {series: 'kafka_watchdog_problem{group="blip", instance="a", problem="unreachable"}', values: '0 0 1 1 0'}
    promql_expr_test:
      - {eval_time: 1m45s, expr: *firing}
    alert_rule_test:
      - eval_time: 2m
        alertname: KafkaWatchdogFallingBehind
        exp_alerts:
          - exp_labels: {group: orders, severity: warning}
            exp_annotations:
              summary: 'orders is not keeping up with its traffic on 2 of its consumers.'
              runbook_url: docs/runbook.md#falling-behind
      - eval_time: 2m
        alertname: KafkaWatchdogConsumerDead
        exp_alerts:
          - exp_labels: {group: orders, severity: critical}
            exp_annotations:
              summary: orders has lost 1 of its consumers to an error.
              runbook_url: docs/runbook.md#dead
      - eval_time: 3m45s
        alertname: KafkaWatchdogConsumerStalled
        exp_alerts:
          - exp_labels: {group: orders, problem: stalled, severity: critical}
            exp_annotations:
              summary: orders makes no progress on 1 of its consumers (stalled).
              runbook_url: docs/runbook.md#stalled
          - exp_labels: {group: mail, problem: unreachable, severity: critical}
            exp_annotations:
              summary: mail makes no progress on 1 of its consumers (unreachable).
              runbook_url: docs/runbook.md#unreachable

  - name: an outage and a delay alert after a minute, and a pause after half an hour
    interval: 1m
    input_series:
      - {series: 'kafka_watchdog_problem{group="orders", instance="a", problem="outage"}', values: '0 1x40'}
      - {series: 'kafka_watchdog_problem{group="orders", instance="b", problem="delayed"}', values: '0 1x40'}
      - {series: 'kafka_watchdog_problem{group="orders", instance="c", problem="paused"}', values: '0 1x40'}
    promql_expr_test:
      - {eval_time: 1m45s, expr: *firing}
    alert_rule_test:
      - eval_time: 2m
        alertname: KafkaWatchdogOutage
        exp_alerts:
          - exp_labels: {group: orders, severity: critical}
            exp_annotations:
              summary: Every call fails on 1 of the consumers of orders.
              runbook_url: docs/runbook.md#outage
      - eval_time: 2m
        alertname: KafkaWatchdogDelayed
        exp_alerts:
          - exp_labels: {group: orders, severity: warning}
            exp_annotations:
              summary: Records wait longer than max-delay on 1 of the consumers of orders.
              runbook_url: docs/runbook.md#delayed
      - {eval_time: 30m, alertname: KafkaWatchdogLeftPaused}
      - eval_time: 31m
        alertname: KafkaWatchdogLeftPaused
        exp_alerts:
          - exp_labels: {group: orders, severity: warning}
            exp_annotations:
              summary: An operator paused 1 of the consumers of orders over half an hour ago.
              runbook_url: docs/runbook.md#paused

  - name: one record in ten given up is a warning, and one bad record on a quiet topic is not
    interval: 1m
    input_series:
      - {series: 'kafka_watchdog_given_up_records_total{group="orders"}', values: '0+60x20'}
      - {series: 'kafka_watchdog_finished_records_total{group="orders"}', values: '0+600x20'}
      - {series: 'kafka_watchdog_given_up_records_total{group="quiet"}', values: '0x4 1x15'}
      - {series: 'kafka_watchdog_finished_records_total{group="quiet"}', values: '0x4 1x15'}
    promql_expr_test:
      - {eval_time: 20m, expr: 'count_over_time(ALERTS{group="quiet", alertstate="firing"}[1h])'}
    alert_rule_test:
      - eval_time: 8m
        alertname: KafkaWatchdogRecordsGivenUp
        exp_alerts:
          - exp_labels: {group: orders, severity: warning}
            exp_annotations:
              summary: orders gives up 10% of its records.
              runbook_url: docs/runbook.md#records-given-up

  - name: a backlog of 52 minutes is a warning, and a larger one that drains in 10 is not
    interval: 1m
    input_series:
      - {series: 'kafka_watchdog_backlog_records{group="orders", instance="a"}', values: '8000x12'}
      - {series: 'kafka_watchdog_backlog_drain_time_seconds{group="orders", instance="a"}', values: '3120x12'}
      - {series: 'kafka_watchdog_backlog_records{group="orders", instance="b"}', values: '944x12'}
      - {series: 'kafka_watchdog_backlog_drain_time_seconds{group="orders", instance="b"}', values: '360x12'}
      - {series: 'kafka_watchdog_backlog_records{group="quick"}', values: '500000x12'}
      - {series: 'kafka_watchdog_backlog_drain_time_milliseconds{group="quick"}', values: '600000x12'}
    alert_rule_test:
      - eval_time: 10m
        alertname: KafkaWatchdogLongBacklog
        exp_alerts:
          - exp_labels: {group: orders, severity: warning}
            exp_annotations:
              summary: orders has 8944 records waiting, and needs over half an hour for them.
              runbook_url: docs/runbook.md#falling-behind

  - name: the first eviction after a start pages, and a graceful departure does not
    interval: 1m
    input_series:
      - {series: &departures 'kafka_watchdog_departures_total{group="orders", instance="a", cause="poll-timeout"}', values: '0x9 1x10'}
      - {series: 'kafka_watchdog_departures_total{group="orders", instance="a", cause="graceful"}', values: '1+1x20'}
    alert_rule_test:
      - {eval_time: 9m45s, alertname: KafkaWatchdogEviction}
      - eval_time: 10m
        alertname: KafkaWatchdogEviction
        exp_alerts:
          - exp_labels: {group: orders, cause: poll-timeout, severity: critical}
            exp_annotations:
              summary: A consumer of orders lost its membership (poll-timeout). Uncommitted records will be repeated.
              runbook_url: docs/runbook.md#poll-timeout
      - {eval_time: 16m, alertname: KafkaWatchdogEviction}

  - name: an eviction pages when the first scrape already shows it
    interval: 1m
    input_series:
      - {series: *departures, values: '_x10 1x10'}
    promql_expr_test:
      - {eval_time: 10m, expr: *firing, exp_samples: &eviction [{labels: '{alertname="KafkaWatchdogEviction"}', value: 1}]}
      - {eval_time: 16m, expr: *firing}

  - name: an eviction keeps paging when its only scrape is the process's last
    interval: 1m
    input_series:
      - {series: *departures, values: '_x10 1 stale'}
    promql_expr_test:
      - {eval_time: 14m, expr: *firing, exp_samples: *eviction}

  - name: an eviction pages when a restart under the same name brings the count back to 1
    interval: 1m
    input_series:
      - {series: *departures, values: '1x19 stale 1x9'}
      - {series: &started 'process_start_time_seconds{instance="a"}', values: '0x19 stale 1200x9'}
    promql_expr_test:
      - {eval_time: 20m, expr: *firing}
      - {eval_time: 21m, expr: *firing, exp_samples: *eviction}
      - {eval_time: 26m, expr: *firing}

  - name: an eviction pages when a listener starts late in an old process
    interval: 1m
    input_series:
      - {series: *departures, values: '_x10 1x5'}
      - {series: *started, values: '-86400x15'}
    promql_expr_test:
      - {eval_time: 10m, expr: *firing, exp_samples: *eviction}

  - name: an old eviction pages neither a new Prometheus nor after failed scrapes
    interval: 1m
    input_series:
      - {series: *departures, values: '3x9 stale _x10 3x10'}
      - {series: *started, values: '-86400x9 stale _x10 -86400x10'}
    promql_expr_test:
      - {eval_time: 30m, expr: 'count_over_time(ALERTS[1h])'}

  - name: a key that blocks its partition for 5 minutes is a warning, and a short burst of one key is not
    interval: 30s
    input_series:
      - {series: 'kafka_watchdog_workers_blocked_partitions{group="orders", instance="a"}', values: '0 1 1 0 1 1 1 0 1 1 1 1 1'}
      - {series: 'kafka_watchdog_workers_blocked_partitions{group="burst", instance="a"}', values: '0 1x5 0x6'}
    alert_rule_test:
      - {eval_time: 5m15s, alertname: KafkaWatchdogPartitionBlocked}
      - eval_time: 6m
        alertname: KafkaWatchdogPartitionBlocked
        exp_alerts:
          - exp_labels: {group: orders, severity: warning}
            exp_annotations:
              summary: The oldest records hold up all the others in 1 of the partitions of orders.
              runbook_url: docs/runbook.md#blocked-partition

  - name: rebalances among the same members are a storm
    interval: 1m
    input_series:
      - {series: 'kafka_watchdog_rebalances_total{group="orders", instance="a"}', values: '1x19 2+1x20'}
      - {series: 'kafka_watchdog_rebalances_total{group="orders", instance="b"}', values: '1x19 2+1x20'}
    alert_rule_test:
      - {eval_time: 25m, alertname: KafkaWatchdogRebalanceStorm}
      - eval_time: 30m
        alertname: KafkaWatchdogRebalanceStorm
        exp_alerts:
          - exp_labels: {group: orders, severity: warning}
            exp_annotations:
              summary: orders rebalanced about 10 times in 10 minutes.
              runbook_url: docs/runbook.md#rebalance-storm

  - name: a crash loop is a storm once it has outlasted a deploy
    interval: 5m
    input_series:
      - {series: 'kafka_watchdog_rebalances_total{group="orders", instance="a"}', values: '0+10x15'}
      - {series: 'kafka_watchdog_rebalances_total{group="orders", instance="b"}', values: '15-1x15'}
    promql_expr_test:
      - {eval_time: 55m, expr: 'count_over_time(ALERTS[1h])'}
      - {eval_time: 70m, expr: *firing, exp_samples: [{labels: '{alertname="KafkaWatchdogRebalanceStorm"}', value: 1}]}

  - name: a group pages when its last consumer goes, but not when it is back within 5 minutes
    interval: 1m
    input_series:
      - {series: 'kafka_watchdog_poll_gap_ratio{group="orders", listener="orders", instance="a"}', values: '0x2 stale'}
      - {series: 'kafka_watchdog_poll_gap_ratio{group="orders", listener="orders", instance="b"}', values: '0x9 stale'}
      - {series: 'kafka_watchdog_poll_gap_ratio{group="mail", listener="mail", instance="a"}', values: '0x9 stale'}
      - {series: 'kafka_watchdog_poll_gap_ratio{group="mail", listener="mail", instance="c"}', values: '_x14 0x60'}
    alert_rule_test:
      - {eval_time: 14m45s, alertname: KafkaWatchdogConsumersVanished}
      - eval_time: 15m
        alertname: KafkaWatchdogConsumersVanished
        exp_alerts:
          - exp_labels: {group: orders, severity: critical}
            exp_annotations:
              summary: No consumer of orders has reported for 5 minutes.
              runbook_url: docs/runbook.md#vanished-consumers
      - {eval_time: 70m, alertname: KafkaWatchdogConsumersVanished}
