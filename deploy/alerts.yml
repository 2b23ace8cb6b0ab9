# Example Prometheus rules. The gauges are the same on every instance, hence the max.
groups:
  - name: belfry
    rules:
      - alert: BelfryRunsNothing
        expr: max(belfry_instances) < 1 or absent(belfry_instances)
        for: 2m
        annotations:
          summary: No instance runs schedules, or none can be scraped.
      - alert: BelfryDatabaseDown
        expr: belfry_database_up == 0
        for: 1m
        annotations:
          summary: An instance cannot read its database.
      - alert: BelfryLate
        expr: histogram_quantile(0.99, sum by (le) (rate(belfry_run_lateness_seconds_bucket[10m]))) > 5
        for: 10m
        annotations:
          summary: Runs start over 5 seconds late. Add workers or instances.
      - alert: BelfryQueueGrows
        expr: max(belfry_queue_depth) > 1000
        for: 10m
        annotations:
          summary: Over 1,000 runs are due and have not started.
      - alert: BelfryMissedTicks
        expr: sum(increase(belfry_runs_total{status="missed"}[15m])) > 0
        annotations:
          summary: Ticks were missed while no instance was alive.
      - alert: BelfrySchedulesNeedAttention
        expr: max by (state) (belfry_schedules{state!="active"}) > 0
        for: 5m
        annotations:
          summary: Some schedules are {{ $labels.state }}.
      - alert: BelfryPassFails
        expr: sum by (pass) (increase(belfry_pass_duration_seconds_count{outcome="error"}[10m])) > 2
        annotations:
          summary: The pass {{ $labels.pass }} keeps failing. The log says why.
