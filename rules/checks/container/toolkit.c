/*
 * Checks NVIDIA's container toolkit, which serves GPU requests under Docker, and the setups in
 * which a container still loses its GPU.
 */
#include "lib/number.h"
#include "rules/checks/container/advice.h"
#include "rules/container/exposure.h"
#include "rules/container/gpu-request.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define SNAP_OWN_TOOLKIT_SINCE version_threshold("docker_snap_own_toolkit")
#define WSL_CUDA_SINCE version_threshold("wsl_cuda_extra_library")
#define WSL_DESKTOP_SINCE "4.31"
#define WSL_TOOLKIT_SINCE "1.14.4"

static const struct resolved_mapping *nvidia_request(const struct target *target)
{
	return target->exposed && is_nvidia(target->device) ? target->exposed->request : NULL;
}

static bool has_nvidia_runtime(const struct binding *binding)
{
	const struct toolkit *running = toolkit_running(binding->container, binding->host);

	return running && streq(running->name, "nvidia");
}

static void fix_restart_docker(json_t *way, const struct host *host)
{
	json_t *stopped = j_array(way, "stops");

	J_FOREACH(container, j_get(host_runtime_facts(host), "containers"))
		j_add_str(stopped, j_str(container, "name"));
	j_set_str(way, "summary",
		  text("%s, and restart Docker (stops %s)", j_str(way, "summary"),
		       json_array_size(stopped) ? j_join(stopped, ", ") : "its containers"));
	fix_command(way, host->user ? "systemctl --user restart docker" :
				      "sudo systemctl restart docker");
}

static void fix_configure(json_t *finding, const struct host *host, const char *summary)
{
	json_t *way = fix(finding, "root restart", "%s", summary);

	fix_command(
		way,
		host->user ?
			"nvidia-ctk runtime configure --runtime=docker --config=$HOME/.config/docker/daemon.json" :
			"sudo nvidia-ctk runtime configure --runtime=docker");
	fix_restart_docker(way, host);
}

static void fix_no_cgroups(json_t *finding)
{
	fix_command(
		fix(finding, "root",
		    "set no-cgroups, after which rootful containers must also pass NVIDIA's device nodes explicitly"),
		"sudo nvidia-ctk config --set nvidia-container-cli.no-cgroups --in-place");
}

/*
 * Adds a fix that selects the nvidia runtime and then makes the changes in `others`. The fix is not
 * automatic if the user has chosen a runtime, or if Docker does not know this one.
 */
static void fix_runtime(json_t *finding, const struct binding *binding, struct changes others)
{
	const struct setting *runtime = &binding->container->oci_runtime;
	const json_t *runtimes = j_get(host_runtime_facts(binding->host), "runtimes");
	struct changes changes =
		one_change(SETTING_OCI_RUNTIME, "nvidia", origin_of_setting(runtime));

	FOREACH_ITEM(change, others.list)
		LIST_APPEND(changes.list, change);
	automatic_if(!runtime->written && (!runtimes || j_has(runtimes, "nvidia")),
		     fix_changes(finding, binding, changes, ""));
}

static void judge_snap(const struct binding *binding, struct findings *out)
{
	const struct host *host = binding->host;

	if (!has_nvidia_runtime(binding))
		fix_runtime(
			fail(out,
			     "the Docker snap passes an NVIDIA GPU only with the runtime nvidia"),
			binding, (struct changes){ 0 });
	else if (j_true(host->census, "toolkit.nvidia.installed") &&
		 version_at_least(host_runtime_version(host), SNAP_OWN_TOOLKIT_SINCE))
		fix(fail(out,
			 "the Docker snap includes its own NVIDIA container toolkit, which conflicts with the one on the host"),
		    "root", "remove the package nvidia-container-toolkit");
}

static void judge_engine_toolkit(const struct binding *binding, struct findings *out)
{
	const struct host *host = binding->host;
	const json_t *docker = host_runtime_facts(host),
		     *toolkit = j_get(host->census, "toolkit.nvidia");
	bool registered = j_has(j_get(docker, "runtimes"), "nvidia");
	bool hook_sets_cgroups =
		request_goes_by_hook(binding->container, host) && !j_true(toolkit, "no_cgroups");

	if (!toolkit)
		unknown(out, "whether NVIDIA's container toolkit is installed was not checked");
	else if (!j_true(toolkit, "installed"))
		fix_configure(
			fail(out,
			     "NVIDIA's container toolkit is not installed, so Docker says \"%s\"",
			     has_nvidia_runtime(binding) ?
				     "unknown or invalid runtime name" :
				     request_refusal(binding->container, host)),
			host,
			"install nvidia-container-toolkit from NVIDIA's repository, configure it");
	else if (has_nvidia_runtime(binding) && j_get(docker, "runtimes") && !registered)
		fix_configure(fail(out, "Docker does not know the runtime nvidia"), host,
			      "configure it");
	else if (host->user && hook_sets_cgroups)
		fix_no_cgroups(
			fail(out, "NVIDIA's hook cannot set up cgroups under rootless Docker"));
	else if (j_get(host->census, "host.lxc") && hook_sets_cgroups)
		fix_no_cgroups(warn(
			out,
			"in an unprivileged LXC container, NVIDIA's hook fails at bpf_prog_query"));
	else if (!registered && j_get(docker, "start_time") &&
		 j_int(toolkit, "install_time") > j_int(docker, "start_time"))
		fix_configure(
			warn(out,
			     "NVIDIA's container toolkit was installed after the Docker daemon started, and the daemon looks for it only at startup"),
			host, "configure it");
	else
		pass(out, "NVIDIA's container toolkit is installed");
}

static void judge_toolkit(const struct binding *binding, struct findings *out)
{
	const json_t *docker = host_runtime_facts(binding->host);
	const struct origin *asked = NULL;

	if (streq(binding->container->oci_runtime.value, "nvidia") &&
	    j_find(census_devices(binding->host->census), "vendor", "nvidia"))
		asked = &binding->container->oci_runtime.origin;
	FOREACH_ITEM(target, binding->targets)
		if (nvidia_request(target)) {
			out->device = target->device;
			asked = &nvidia_request(target)->mapping->origin;
		}
	if (!asked || j_is(docker, "edition", "desktop"))
		return;
	if (j_is(docker, "edition", "snap"))
		judge_snap(binding, at_origin(out, asked));
	else
		judge_engine_toolkit(binding, at_origin(out, asked));
}

static void judge_graphics(const struct target *target, struct findings *out)
{
	const struct binding *binding = target->binding;
	const struct resolved_mapping *request = nvidia_request(target);
	const struct variable *variable =
		container_variable(binding->container, "NVIDIA_DRIVER_CAPABILITIES");

	if (!request || !backend_is(target->backend, "vulkan"))
		return;

	json_auto_t *capabilities =
		j_split(text("%s,%s", either(request->mapping->capabilities, ""),
			     variable ? variable->value : ""),
			",");
	struct changes changes = { 0 };

	changes_add_capability(&changes, binding, "graphics");
	if (!has_nvidia_runtime(binding))
		fix_runtime(
			fail(out,
			     "without the runtime nvidia, NVIDIA's hook adds no Vulkan ICD manifest, so the engine finds no GPU"),
			binding, changes);
	else if (j_has(capabilities, "graphics") || j_has(capabilities, "all") ||
		 !request_goes_by_hook(binding->container, binding->host))
		pass(out, "the container gets NVIDIA's Vulkan driver");
	else if (variable)
		automatic(fix_changes(
			fail(at_origin(out, &variable->origin),
			     "NVIDIA_DRIVER_CAPABILITIES lacks graphics, so the container gets no Vulkan driver"),
			binding, changes, ""));
	else
		automatic(fix_changes(
			warn(out,
			     "unless the image sets graphics in NVIDIA_DRIVER_CAPABILITIES, the container gets no Vulkan driver"),
			binding, changes, ""));
}

static void fix_name_nodes(json_t *finding, const struct target *target, const json_t *unnamed)
{
	const struct binding *binding = target->binding;
	struct changes changes = { 0 };
	bool all_present = true;

	if (nvidia_way(binding->host, target->device, false) == NVIDIA_BY_CDI)
		fix_pass_device(finding, binding, target->device, nvidia_request(target));
	J_FOREACH_STR(path, unnamed) {
		changes_add(&changes, SETTING_DEVICE, pool_string(path), NULL);
		all_present &= !j_false(j_find(target->nodes, "path", path), "present");
	}
	/* The container would not start if one of these device nodes is missing. */
	automatic_if(all_present,
		     fix_changes(finding, binding, changes, ", in addition to the GPU request"));
}

static void judge_reload(const struct target *target, struct findings *out)
{
	const struct binding *binding = target->binding;
	enum nvidia_way way = has_nvidia_runtime(binding) ? NVIDIA_BY_RUNTIME : NVIDIA_BY_HOOK;
	json_auto_t *unnamed = json_array();

	if (!nvidia_request(target) || !nvidia_way_needs_nodes(binding->host, target->device, way))
		return;
	J_FOREACH(node, target->nodes)
		if (!exposed_by_path(binding, node))
			j_add_str(unnamed, j_str(node, "path"));
	if (json_array_size(unnamed) == 0)
		pass(out,
		     "the container passes NVIDIA's device nodes explicitly, so it keeps them when systemd reloads");
	else if (j_true(binding->host->census, "toolkit.nvidia.no_cgroups"))
		fix_name_nodes(
			fail(out,
			     "with no-cgroups, NVIDIA's hook does not allow the GPU in the device cgroup, so the container cannot open its device nodes"),
			target, unnamed);
	else
		fix_name_nodes(
			warn(out,
			     "the container loses the GPU at the next \"systemctl daemon-reload\", and NVML then says \"Unknown Error\""),
			target, unnamed);
}

static void judge_wsl(const struct target *target, struct findings *out)
{
	const struct host *host = target->binding->host;
	const char *desktop =
		host->runtime->daemon ? j_str(host->census, "docker.desktop_version") : NULL;
	const char *toolkit = desktop ? NULL : j_str(host->census, "toolkit.nvidia.version");

	if (!j_is(target->device, "driver", "dxg") || !host->runtime->containers ||
	    !version_at_least(j_str(host->census, "nvidia.cuda_version"), WSL_CUDA_SINCE))
		return;
	if (version_below(desktop, WSL_DESKTOP_SINCE))
		fix(fail(out,
			 "Docker Desktop %s is too old for this Windows driver: CUDA gives error 500 in every container",
			 desktop),
		    "restart",
		    "on Windows, update Docker Desktop to " WSL_DESKTOP_SINCE " or later");
	else if (version_below(toolkit, WSL_TOOLKIT_SINCE))
		fix(fail(out,
			 "NVIDIA's container toolkit %s is too old for this Windows driver: CUDA gives error 500 in every container",
			 toolkit),
		    "root", "upgrade it to " WSL_TOOLKIT_SINCE " or later");
}

const struct rule toolkit_rules[] = {
	{ "nvidia.toolkit",
	  &question_device,
	  RULE_CONTAINER | RULE_DOCKER,
	  { .binding = judge_toolkit },
	  .obsoletes = "runtime.start" },
	{ "nvidia.graphics",
	  &question_device,
	  RULE_CONTAINER | RULE_DOCKER,
	  { .target = judge_graphics } },
	{ "nvidia.reload",
	  &question_device,
	  RULE_CONTAINER | RULE_DOCKER,
	  { .target = judge_reload } },
	{ "nvidia.wsl", &question_device, RULE_CONTAINER, { .target = judge_wsl } },
	{},
};
