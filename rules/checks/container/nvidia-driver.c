/* Checks that NVIDIA's kernel module, libraries and CDI spec match each other. */
#include "lib/quote.h"
#include "rules/checks/container/cdi-advice.h"
#include "rules/container/cdi.h"
#include "rules/container/exposure.h"
#include "rules/judge.h"

/*
 * True if the NVIDIA GPU is passed by CDI. This includes a generated unit whose CDI device name is
 * not in any spec.
 */
static bool uses_cdi(const struct target *target)
{
	const struct runtime *runtime = target->binding->host->runtime;
	const struct gate *gate = target->binding->container->gate;

	if (!is_nvidia(target->device))
		return false;
	if (target->exposed && target->exposed->by_cdi)
		return true;
	return gate && !exposed_is_usable(target->exposed) && runtime->containers &&
	       (!runtime->daemon || is_cdi_name(gate->passes));
}

/* True if the engine uses the host's NVIDIA driver libraries and not those in its image. */
static bool uses_host_driver(const struct target *target)
{
	return uses_cdi(target) ||
	       (is_nvidia(target->device) && target->exposed &&
		(target->exposed->request || !target->binding->host->runtime->containers));
}

static void judge_versions(const struct target *target, struct findings *out)
{
	const json_t *census = target->binding->host->census;
	const char *module = j_str(census, "nvidia.module_version"),
		   *library = j_str(census, "nvidia.library_version");

	if (!uses_host_driver(target))
		return;
	if (j_true(census, "nvidia.version_mismatch") ||
	    (module && library && !streq(module, library)))
		fix(fail(out,
			 "driver/library version mismatch: NVIDIA's kernel module is %s, but the libraries are %s",
			 either(module, "of one version"), either(library, "of another")),
		    "root reboot", "reboot, to load the module that the update installed");
	else if (module && library)
		pass(out, "the kernel module and the libraries are both %s", module);
}

static void judge_uvm(const struct target *target, struct findings *out)
{
	const json_t *node = j_find(target->nodes, "type", "nvidia-uvm");

	/*
	 * The hook of NVIDIA's container toolkit creates /dev/nvidia-uvm, but too late if the
	 * container also passes that device node by path.
	 */
	if (!uses_host_driver(target) || (target->exposed && target->exposed->request &&
					  !exposed_by_path(target->binding, node)))
		return;
	if (j_true(node, "present"))
		pass(out, "/dev/nvidia-uvm exists");
	else if (j_false(node, "present"))
		fix_command(
			fix(fail(out,
				 "/dev/nvidia-uvm, which CUDA needs, does not exist, and a container cannot create it"),
			    "root", "create the device node now and at every boot"),
			"sudo nvidia-modprobe -u -c 0");
}

static void fix_regenerate(json_t *finding, const struct host *host, const json_t *spec)
{
	fix_generate_spec(fix(finding, "root",
			      "generate the spec%s, with NVIDIA's container toolkit",
			      spec ? " again" : ""),
			  host, spec, NULL);
}

static const json_t *unreadable_spec(const struct host *host)
{
	J_FOREACH(spec, cdi_specs(host))
		if (j_get(spec, "error") && contains(path_name(j_str(spec, "path")), "nvidia"))
			return spec;
	return NULL;
}

static void found_no_spec(struct findings *out, const struct host *host)
{
	const json_t *broken = unreadable_spec(host);
	const char *path = j_show(broken, "path"), *error = j_show(broken, "error");

	if (!broken) {
		fix_regenerate(fail(out,
				    "no CDI spec for " CDI_NVIDIA
				    " is in %s, so %s cannot pass the GPU",
				    cdi_directories_text(host), host->runtime->title),
			       host, NULL);
		return;
	}

	json_t *finding = fail(out, "the CDI spec %s cannot be read: %s", path, error);
	if (startswith(error, "Permission denied"))
		fix_command(fix(finding, "root", "let every account read it"), "sudo chmod a+r %s",
			    shell_quote(path));
	else
		fix_regenerate(finding, host, broken);
}

/*
 * Returns the CDI name by which the GPU is passed. A hand-written definition may use a different
 * name than generate would choose.
 */
static const char *name_in_use(const struct target *target)
{
	const struct resolved_mapping *by = target->exposed ? target->exposed->by : NULL;
	const struct host *host = target->binding->host;

	if (by && by->cdi && cdi_entry(host, by->mapping->source))
		return by->mapping->source;
	return cdi_name(host, target->device);
}

static const json_t *spec_in_use(const struct target *target)
{
	const struct host *host = target->binding->host;

	return cdi_spec_of(host, name_in_use(target)) ?: cdi_spec(host, CDI_NVIDIA);
}

static void judge_entry(const struct target *target, struct findings *out, const json_t *spec)
{
	const struct host *host = target->binding->host;
	const char *name = name_in_use(target), *path = j_show(spec, "path");
	const json_t *entry = cdi_entry(host, name), *actual = device_passed_as(host, name);
	const char *missing =
		either(j_at(j_get(spec, "missing"), 0), j_at(j_get(entry, "missing"), 0));

	if (!entry)
		fix_regenerate(fail(out, "the CDI spec %s is stale: it has no %s", path,
				    either(name, "entry for this GPU")),
			       host, spec);
	else if (startswith(missing, "/dev/nvidia-uvm"))
		fix_command(fix(fail(out, "the CDI spec %s lists %s, which does not exist yet",
				     path, missing),
				"root", "create the device node now and at every boot"),
			    "sudo nvidia-modprobe -u -c 0");
	else if (missing)
		fix_regenerate(fail(out,
				    "the CDI spec %s is stale: it lists %s, which does not exist",
				    path, missing),
			       host, spec);
	else if (actual && actual != target->device)
		fix_regenerate(fail(out, "the CDI spec %s is stale: its %s passes %s", path, name,
				    device_label(actual)),
			       host, spec);
	else
		pass(out, "the CDI spec %s has %s", path, name);
}

static void judge_cdi(const struct target *target, struct findings *out)
{
	const struct host *host = target->binding->host;

	if (!uses_cdi(target))
		return;
	if (!cdi_specs(host))
		unknown(out, "the CDI specs were not checked");
	else if (!spec_in_use(target))
		found_no_spec(out, host);
	else if (!found_cdi_conflict(out, host, name_in_use(target)))
		judge_entry(target, out, spec_in_use(target));
}

static void judge_cdi_version(const struct target *target, struct findings *out)
{
	const struct host *host = target->binding->host;
	const json_t *spec = uses_cdi(target) ? spec_in_use(target) : NULL;
	const char *title = host->runtime->title, *version = host_runtime_version(host);

	if (!spec || !version)
		return;
	if (!cdi_spec_is_too_new(host, spec)) {
		pass(out, "%s %s is not known to refuse a CDI spec of version %s", title, version,
		     j_show(spec, "version"));
		return;
	}

	json_t *finding = fail(out, "%s %s cannot read %s, which is CDI %s%s", title, version,
			       j_show(spec, "path"), j_show(spec, "version"),
			       j_true(spec, "additional_gids") ? " with additionalGids" : "");
	fix_generate_spec(fix(finding, "root", "generate the spec without additionalGids"), host,
			  spec, "no-additional-gids-for-device-nodes");
	fix(finding, "root", "upgrade to %s %s or later", title, host->runtime->cdi_gids_since);
}

const struct rule nvidia_rules[] = {
	{ "nvidia.versions",
	  &question_device,
	  0,
	  { .target = judge_versions },
	  .obsoletes = "runtime.start" },
	{ "nvidia.uvm", &question_device, RULE_GATE, { .target = judge_uvm } },
	{ "nvidia.cdi",
	  &question_device,
	  RULE_CONTAINER,
	  { .target = judge_cdi },
	  .obsoletes = "runtime.start" },
	{ "nvidia.cdi-version",
	  &question_device,
	  RULE_CONTAINER,
	  { .target = judge_cdi_version },
	  .obsoletes = "runtime.start" },
	{},
};
