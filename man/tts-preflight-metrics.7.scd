tts-preflight-metrics(7)

# NAME

tts-preflight-metrics - the metrics of --format prometheus

# DESCRIPTION

Every metric is a gauge with the prefix *tts_preflight_*. Unknown values are omitted, never 0.
Metrics that only carry labels are always 1. _docs/monitoring.md_ describes the timer, alerts and
dashboard.

*census*, *check*, *verify*, *status* and *fleet* accept *--format prometheus*. *--output*
replaces the file atomically, as node_exporter's textfile collector requires. A census and
checks of different units can share one directory.

# HOST

*census_timestamp_seconds*, *host_info* {version, kernel, podman}
	When the census was taken, and by which tts-preflight version.

*host_memory_size_bytes*, *host_memory_available_bytes*, *host_ttm_limit_bytes*
	MemTotal, MemAvailable, and the limit on RAM that AMD GPUs may hold.

*tenants_complete*
	Whether all processes were visible.

*probe_success* {probe}
	0 if the probe failed or timed out. A skipped probe has no series.

# DEVICES

Each has the label _device_, a PCI address or platform device name.

*device_info* {kind, vendor, name, arch, driver, vulkan_driver, firmware}, *device_awake*
	A GPU or NPU. While it is suspended, figures from its driver are omitted.

*device_memory_size_bytes*, *device_memory_used_bytes* {pool}
	_pool_ is vram, gtt or npu.

*device_headroom_bytes*, *device_headroom_info* {limited_by}
	The headroom, and what limits it: vram, gtt, host-ram or vulkan-budget.

*device_busy_ratio*, *device_temperature_celsius*
	At the time of the census.

*measured_read_bytes_per_second*, *measured_dispatch_seconds*, *measured_record_seconds*, *measured_submit_seconds*, *measured_multiply_adds_per_second*
	From *--measure*. _device_ may be cpu.

*vulkan_heap_size_bytes*, *vulkan_heap_budget_bytes* {driver, heap, device_local}
	A budget is a quota, not free memory.

*npu_contexts_used*, *npu_contexts_limit*, *npu_opens*, *npu_running*
	An XDNA NPU's contexts and whether it opens; whether a Hexagon NPU runs.

*tenant_processes* {unit, uid}, *tenant_memory_bytes* {unit, uid, pool}
	The device's users, by unit. Processes outside a unit count as "other". _uid_ is the
	account that owns the unit, or 0 for a system unit.

*unit_running*, *unit_on_device* {unit, uid, user, engine, backend}
	The *deployments* of *tts-preflight-census*(5). Both are 0 while the unit is stopped.

# CHECK AND VERIFY

Each has the labels _unit_ and _user_.

*check_ready*, *check_info* {device, engine, backend}, *check_timestamp_seconds*
	1 if the verdict is ready; what was checked; and the time of the census.

*check_answer*, *verify_answer* {service, question, answer}
	_answer_ is yes, no or open.

*check_need_bytes*, *check_headroom_bytes*, *check_forecast_real_time_factor*
	From the plan.

*verify_proven*, *verify_timestamp_seconds*
	1 if *verify* exited 0, and when it began.

*verify_real_time_factor*, *verify_first_audio_seconds*
	Medians, omitted if inconclusive.

*rule_status* {rule, device, status}
	The worst status among the rule's findings, in the order fail, warn, unknown, pass, skip.

# STATUS

Each has the label _host_, and all but the first have _service_ and _user_.

*status_timestamp_seconds*
	When *status* ran.

*service_info* {kind, engine, device}, *service_up*, *service_restarts*, *service_answer* {question, answer}
	A service, its state and its six answers.

*service_on_device*, *service_device_bytes*, *service_host_bytes*
	Whether its model is on its device, and its memory there and in RAM.

*service_trouble* {trouble, rule, cause}
	_trouble_ is down, restarting, drifted or off-device. _cause_ is the start of the message.

# FLEET

Each has the labels _engine_, _host_ and _file_.

*fleet_host_ready*, *fleet_host_info* {device, backend, verdict, rule}
	Whether the host can run the engine, with the device or the first failing rule.

*fleet_host_headroom_bytes*, *fleet_host_forecast_real_time_factor*
	For its best device.

*fleet_host_census_timestamp_seconds*, *fleet_host_stale*
	The time of its census, and whether that is over a day ago.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-rules*(7)
