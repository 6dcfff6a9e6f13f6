# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a device leaves the bus, or loses its driver
    input_series:
      - series: tts_preflight_census_timestamp_seconds{job="node", instance="a"}
        values: 0+60x20
      - series: tts_preflight_device_info{job="node", instance="a", device="0000:01:00.0", driver="nvidia"}
        values: 1x9 stale
      - series: tts_preflight_device_info{job="node", instance="a", device="0000:c5:00.0", driver="amdgpu"}
        values: 1x9 stale
      - series: tts_preflight_device_info{job="node", instance="a", device="0000:c5:00.0"}
        values: _x10 1x10
    alert_rule_test:
      - {alertname: AcceleratorGone, eval_time: 9m}
      - alertname: AcceleratorGone
        eval_time: 13m
        exp_alerts:
          - exp_labels: {job: node, instance: a, device: "0000:01:00.0", severity: critical}
            exp_annotations: {summary: "0000:01:00.0 on a is gone, or has lost its driver"}
          - exp_labels: {job: node, instance: a, device: "0000:c5:00.0", severity: critical}
            exp_annotations: {summary: "0000:c5:00.0 on a is gone, or has lost its driver"}

  - name: neither an update nor a host that is down is a lost device
    input_series:
      - series: tts_preflight_census_timestamp_seconds{job="node", instance="a"}
        values: 0+60x40
      - series: tts_preflight_device_info{job="node", instance="a", device="npu", driver="amdxdna", firmware="1"}
        values: 1x9 stale
      - series: tts_preflight_device_info{job="node", instance="a", device="npu", driver="amdxdna", firmware="2"}
        values: _x10 1x30
      - series: tts_preflight_census_timestamp_seconds{job="node", instance="down"}
        values: 0+60x9 stale
      - series: tts_preflight_device_info{job="node", instance="down", device="npu", driver="amdxdna"}
        values: 1x9 stale
      - series: up{job="node", instance="down"}
        values: 1x9 0x30
    alert_rule_test:
      - {alertname: AcceleratorGone, eval_time: 40m}
      - {alertname: CensusStale, eval_time: 40m}

  - name: headroom runs low under an engine
    input_series:
      - series: tts_preflight_device_headroom_bytes{job="node", instance="a", device="ours"}
        values: 8589934592x9 536870912x30
      - series: tts_preflight_device_headroom_bytes{job="node", instance="a", device="theirs"}
        values: 0x40
      - series: tts_preflight_unit_running{job="node", instance="a", device="ours", unit="tts-engine.service"}
        values: 1x40
    alert_rule_test:
      - {alertname: AcceleratorHeadroomLow, eval_time: 20m}
      - alertname: AcceleratorHeadroomLow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: node, instance: a, device: ours, severity: warning}
            exp_annotations: {summary: ours on a has 512MiB left}

  - name: an engine restarts, and later leaves its device
    input_series:
      - series: tts_preflight_unit_on_device{job="node", instance="a", device="gpu", unit="tts-engine.service"}
        values: 1 1 0 0 1x9 0x10
    alert_rule_test:
      - {alertname: EngineOffDevice, eval_time: 3m}
      - alertname: EngineOffDevice
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: node, instance: a, device: gpu, unit: tts-engine.service, severity: critical}
            exp_annotations: {summary: "tts-engine.service on a is stopped, or not on gpu"}

  - name: the timer stops, or the file is removed
    input_series:
      - series: tts_preflight_census_timestamp_seconds{job="node", instance="frozen"}
        values: 0+60x9 600x20
      - series: tts_preflight_census_timestamp_seconds{job="node", instance="removed"}
        values: 0+60x10 stale
      - series: up{job="node", instance="frozen"}
        values: 1x30
      - series: up{job="node", instance="removed"}
        values: 1x30
    alert_rule_test:
      - {alertname: CensusStale, eval_time: 15m}
      - alertname: CensusStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: node, instance: frozen, severity: warning}
            exp_annotations: {summary: The last census of frozen is 20m 0s old}
          - exp_labels: {job: node, instance: removed, severity: warning}
            exp_annotations: {summary: The last census of removed is 20m 0s old}

  - name: each trouble names its own cause, even one whose wording keeps changing
    input_series:
      - series: tts_preflight_service_trouble{job="node", instance="a:9100", host="a", user="tts", service="one", trouble="down", cause="the voice is missing"}
        values: 1x40
      - series: tts_preflight_service_trouble{job="node", instance="a:9100", host="a", user="tts", service="two", trouble="restarting", cause="3 restarts"}
        values: 1 1 stale
      - series: tts_preflight_service_trouble{job="node", instance="a:9100", host="a", user="tts", service="two", trouble="restarting", cause="4 restarts"}
        values: _ _ 1x10
      - series: tts_preflight_service_trouble{job="node", instance="a:9100", host="a", user="tts", service="three", trouble="off-device", cause="no kernel image"}
        values: 1x40
      - series: tts_preflight_service_trouble{job="node", instance="a:9100", host="a", user="tts", service="three", trouble="drifted", cause="the image is new"}
        values: 1x40
    alert_rule_test:
      - {alertname: EngineDown, eval_time: 1m}
      - {alertname: EngineDrifted, eval_time: 20m}
      - alertname: EngineDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: node, instance: "a:9100", host: a, user: tts, service: one, severity: critical}
            exp_annotations: {summary: "one on a is down: the voice is missing"}
      - alertname: EngineRestarting
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: node, instance: "a:9100", host: a, user: tts, service: two, severity: critical}
            exp_annotations: {summary: "two on a keeps restarting: 4 restarts"}
      - alertname: EngineOnCPU
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: node, instance: "a:9100", host: a, user: tts, service: three, severity: critical}
            exp_annotations: {summary: "three on a is not on its device: no kernel image"}
      - alertname: EngineDrifted
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: node, instance: "a:9100", host: a, user: tts, service: three, severity: warning}
            exp_annotations: {summary: "three on a needs a restart: the image is new"}

  - name: status stops being written
    input_series:
      - series: tts_preflight_status_timestamp_seconds{job="node", instance="a:9100", host="a"}
        values: 0+60x9 600x20
      - series: up{job="node", instance="a:9100"}
        values: 1x30
    alert_rule_test:
      - {alertname: StatusStale, eval_time: 15m}
      - alertname: StatusStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: node, instance: "a:9100", host: a, severity: warning}
            exp_annotations: {summary: The last status of a is 20m 0s old}
