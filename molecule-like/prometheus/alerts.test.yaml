rule_files: [../../examples/alerts.yaml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - { series: 'provision_setting_drifted{host="a",key="swap"}', values: 1x24 }
      - { series: 'provision_unchecked_settings{host="a"}', values: 0x24 }
      - { series: 'provision_unchecked_settings{host="b"}', values: 2x24 }
      - { series: 'provision_check_success{host="a"}', values: 1x24 }
      - { series: 'provision_check_success{host="c"}', values: 0x24 }
      - { series: 'provision_reboot_pending{host="a"}', values: 1x2100 }
      - { series: 'provision_reboot_pending{host="b"}', values: 0x2100 }
      - { series: 'provision_last_check_timestamp_seconds{host="running"}', values: 0+300x24 }
      - { series: 'provision_last_check_timestamp_seconds{host="stuck"}', values: 0x24 }
      - { series: 'provision_last_check_timestamp_seconds{host="gone"}', values: 0+300x12 stale }
    alert_rule_test:
      - { eval_time: 20m, alertname: NodeConfigurationDrifted }
      - eval_time: 35m
        alertname: NodeConfigurationDrifted
        exp_alerts:
          - exp_labels: { severity: warning, host: a, key: swap }
            exp_annotations: { summary: "a: swap is not as declared" }
      - eval_time: 65m
        alertname: NodeConfigurationUnchecked
        exp_alerts:
          - { exp_labels: { severity: warning, host: b }, exp_annotations: { summary: b cannot be checked } }
          - { exp_labels: { severity: warning, host: c }, exp_annotations: { summary: c cannot be checked } }
      - eval_time: 169h
        alertname: NodeRebootPending
        exp_alerts:
          - exp_labels: { severity: info, host: a }
            exp_annotations: { summary: a has settings that wait for a boot }
      - { eval_time: 60m, alertname: DriftCheckStopped }
      - eval_time: 90m
        alertname: DriftCheckStopped
        exp_alerts:
          - exp_labels: { severity: warning, host: stuck }
            exp_annotations: { summary: stuck is no longer checked for drift }
          - exp_labels: { severity: warning, host: gone }
            exp_annotations: { summary: gone is no longer checked for drift }
