tts-preflight-metrics(7)

# NAME

tts-preflight-metrics - the Prometheus metrics of a census and a report

# SYNOPSIS

*tts-preflight census --format prometheus* [*--output* _FILE_]++
*tts-preflight check --format prometheus* [*--output* _FILE_] [_OPTION_]...

So do *verify*, *status* and *fleet*.

# DESCRIPTION

Every metric is a gauge, and its name starts with *tts_preflight_*, which is
left out below. A value or label that is unknown is left out; it is never 0. An
\_info metric is always 1. The label _device_ is a PCI address, or the name of a
platform device.

*--output* replaces _FILE_ in one step, as node_exporter's textfile collector
needs. The files of a census and of checks for different units can lie in one
directory.

# HOST

*census_timestamp_seconds*
	When the census was taken.

*host_info* {version, kernel, podman}
	_version_ is that of tts-preflight.

*host_memory_size_bytes*, *host_memory_available_bytes*
	MemTotal and MemAvailable.

*host_ttm_limit_bytes*
	The kernel's limit on RAM that AMD GPUs may hold.

*tenants_complete*
	Whether the open files of every process could be seen, which takes root.

*probe_success* {probe}
	0 when a probe failed or timed out. One that was skipped has no series.

# DEVICES

Each has the label _device_.

*device_info* {kind, vendor, name, arch, driver, vulkan_driver, firmware}
	A GPU or NPU. Without _driver_, no kernel driver is bound to it.

*device_awake*
	0 while it is suspended. It is then not opened, so what only its driver
	can tell is left out.

*device_memory_size_bytes*, *device_memory_used_bytes* {pool}
	_pool_ is vram, gtt or npu.

*device_headroom_bytes*
	The memory that a new engine could get, as *check* reckons it.

*device_headroom_info* {limited_by}
	What limits that: vram, gtt, host-ram or vulkan-budget.

*device_busy_ratio*, *device_temperature_celsius*
	At the moment of the census.

*measured_read_bytes_per_second*, *measured_dispatch_seconds*, *measured_record_seconds*, *measured_submit_seconds*, *measured_multiply_adds_per_second*
	From *--measure*. For the CPU, _device_ is cpu.

*vulkan_heap_size_bytes*, *vulkan_heap_budget_bytes* {driver, heap, device_local}
	As the host's Vulkan driver reports them. A budget is a quota, not free
	memory.

*npu_contexts_used*, *npu_contexts_limit*
	The hardware contexts of an XDNA NPU.

*npu_opens*
	Whether an XDNA NPU's node could be opened.

*npu_running*
	Whether a Hexagon NPU's processor runs.

# TENANTS AND UNITS

*tenant_processes* {device, unit, uid}++
*tenant_memory_bytes* {device, unit, uid, pool}
	Who holds a device, summed by systemd service. _uid_ is the account whose
	service it is, and 0 for the system's. Processes in no service count as
	the unit "other".

*unit_running*, *unit_on_device* {device, unit, uid, user, engine, backend}
	For each generated unit that is installed: *running* and *on_device* under
	*deployments* in *tts-preflight-census*(5). Both are 0 while it is stopped.

# REPORTS

Each has the labels _unit_ and _user_.

*check_ready*
	1 for the verdict "ready".

*check_answer*, *verify_answer* {service, question, answer}
	Always 1. For each of the six questions, _answer_ is yes, no or open.

*check_info* {device, engine, backend}
	What was checked.

*check_need_bytes*, *check_headroom_bytes*
	The engine's need, and what it can get. What the running unit holds counts
	as free.

*check_forecast_real_time_factor*
	The middle of the forecast.

*check_timestamp_seconds*
	When the census behind the report was taken.

*verify_proven*, *verify_timestamp_seconds*
	From *verify*, in place of the above: 1 when it exits 0, and when it began.

*verify_real_time_factor*, *verify_first_audio_seconds*
	Its medians, left out when they are inconclusive.

*rule_status* {rule, device, status}
	Always 1. _status_ is the worst among the rule's findings: fail, warn,
	unknown, pass or skip.

# STATUS

Each has the label _host_, and all but the first _service_ and _user_.

*status_timestamp_seconds*
	When *status* looked.

*service_info* {kind, engine, device}, *service_up*, *service_restarts*
	A service that it found, whether that runs, and how often it was restarted.

*service_on_device*, *service_device_bytes*, *service_host_bytes*
	Whether it has a model on its device, and its memory there and in RAM.

*service_answer* {question, answer}
	Always 1. As *check_answer*.

*service_trouble* {trouble, rule, cause}
	Always 1. _trouble_ is down, restarting, drifted or off-device. _cause_ is the
	start of the message of that _rule_.

# FLEET

Each has the labels _engine_, _host_ and _file_.

*fleet_host_ready*, *fleet_host_info* {device, backend, verdict, rule}
	Whether it can take the engine; and where, or the first cause.

*fleet_host_headroom_bytes*, *fleet_host_forecast_real_time_factor*
	On its best device.

*fleet_host_census_timestamp_seconds*, *fleet_host_stale*
	When its census was taken, and whether that was over a day ago.

# FILES

_tts-preflight-metrics.timer_
	Writes the census and the status every minute, as root, in
	_/var/lib/prometheus/node-exporter_. It is not enabled by installing it.

_share/tts-preflight/contrib/_
	Under the installation's prefix: alerting rules, a Grafana dashboard and
	Ansible playbooks.

# SEE ALSO

*tts-preflight*(1), *tts-preflight-census*(5), *tts-preflight-rules*(7)
