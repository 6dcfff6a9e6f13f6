# Alerting rules for the metrics of `tts-preflight census` and `status`; see tts-preflight-metrics(7).
groups:
  - name: tts-preflight
    rules:
      # A card whose driver did not load counts as gone, although it is still on the bus. A host
      # that reports no metrics at all is covered by CensusStale, or by an alert on `up`.
      - alert: AcceleratorGone
        expr: |
          (
            max by (job, instance, device) (max_over_time(tts_preflight_device_info{driver!=""}[1d]))
            unless on (job, instance, device) tts_preflight_device_info{driver!=""}
          )
          and on (job, instance) tts_preflight_census_timestamp_seconds
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is gone, or has lost its driver"

      # Fires only where an engine is deployed: a full GPU that serves something else is not a
      # problem.
      - alert: AcceleratorHeadroomLow
        expr: |
          tts_preflight_device_headroom_bytes < 1024 ^ 3
          and on (job, instance, device) tts_preflight_unit_running
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has {{ $value | humanize1024 }}B left"

      - alert: EngineOffDevice
        expr: tts_preflight_unit_on_device == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.unit }} on {{ $labels.instance }} is stopped, or not on {{ $labels.device }}"

      - alert: CensusStale
        expr: |
          time() - last_over_time(tts_preflight_census_timestamp_seconds[1d]) > 600
          and on (job, instance) up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The last census of {{ $labels.instance }} is {{ $value | humanizeDuration }} old"

  # These alerts do not carry the cause as a label: its wording changes, and each change would
  # restart the alert's `for` period.
  - name: tts-preflight-status
    rules:
      - alert: EngineDown
        expr: max by (job, instance, host, service, user) (tts_preflight_service_trouble{trouble="down"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.service }} on {{ $labels.host }} is down:
            {{ with printf "tts_preflight_service_trouble{trouble='down', instance=%q, service=%q, user=%q}"
            $labels.instance $labels.service $labels.user | query }}{{ . | first | label "cause" }}{{ end }}

      - alert: EngineRestarting
        expr: max by (job, instance, host, service, user) (tts_preflight_service_trouble{trouble="restarting"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.service }} on {{ $labels.host }} keeps restarting:
            {{ with printf "tts_preflight_service_trouble{trouble='restarting', instance=%q, service=%q, user=%q}"
            $labels.instance $labels.service $labels.user | query }}{{ . | first | label "cause" }}{{ end }}

      - alert: EngineOnCPU
        expr: max by (job, instance, host, service, user) (tts_preflight_service_trouble{trouble="off-device"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.service }} on {{ $labels.host }} is not on its device:
            {{ with printf "tts_preflight_service_trouble{trouble='off-device', instance=%q, service=%q, user=%q}"
            $labels.instance $labels.service $labels.user | query }}{{ . | first | label "cause" }}{{ end }}

      - alert: EngineDrifted
        expr: max by (job, instance, host, service, user) (tts_preflight_service_trouble{trouble="drifted"})
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.service }} on {{ $labels.host }} needs a restart:
            {{ with printf "tts_preflight_service_trouble{trouble='drifted', instance=%q, service=%q, user=%q}"
            $labels.instance $labels.service $labels.user | query }}{{ . | first | label "cause" }}{{ end }}

      - alert: StatusStale
        expr: |
          time() - last_over_time(tts_preflight_status_timestamp_seconds[1d]) > 600
          and on (job, instance) up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The last status of {{ $labels.host }} is {{ $value | humanizeDuration }} old"
