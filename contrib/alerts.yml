# Alerting rules for the metrics of `tts-preflight census` and `status`; see tts-preflight-metrics(7).
groups:
  - name: tts-preflight
    rules:
      # A card whose driver did not load is still on the bus, and just as lost. A host that
      # reports nothing at all is the business of CensusStale, or of an alert on `up`.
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

      # Only where an engine is deployed: a full GPU that serves something else is no fault.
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

  # The cause is no label of these alerts: its wording changes, and each change would start the wait
  # anew.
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
