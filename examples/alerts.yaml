# Prometheus rules for the metrics of `provision check`.
groups:
  - name: provision
    rules:
      - alert: NodeConfigurationDrifted
        expr: provision_setting_drifted > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.key }} is not as declared"
      - alert: NodeConfigurationUnchecked
        expr: provision_unchecked_settings > 0 or provision_check_success == 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.host }} cannot be checked"
      - alert: NodeRebootPending
        expr: provision_reboot_pending > 0
        for: 7d
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.host }} has settings that wait for a boot"
      # An hour is four periods of 15m. The second half covers a file that has gone.
      - alert: DriftCheckStopped
        expr: >-
          time() - provision_last_check_timestamp_seconds > 3600
          or (last_over_time(provision_last_check_timestamp_seconds[1d]) unless provision_last_check_timestamp_seconds)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.host }} is no longer checked for drift"
