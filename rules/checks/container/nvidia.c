/* NVIDIA's driver, whose parts must match each other and the CDI spec that lists them. */
#include "lib/quote.h"
#include "rules/checks/container/cdi-advice.h"
#include "rules/container/cdi.h"
#include "rules/container/exposure.h"
#include "rules/judge.h"

/* A generated unit always passes the GPU by CDI, even if no spec has the name that it uses. */
static bool uses_cdi(const struct target *target)
{
	if (!is_nvidia(target->device))
		return false;
	if (target->exposed && target->exposed->by_cdi)
		return true;
	return target->binding->container->gate && !exposed_is_usable(target->exposed);
}

static void judge_versions(const struct target *target, struct findings *out)
{
	const json_t *census = target->binding->host->census;
	const char *module = j_str(census, "nvidia.module_version"),
		   *library = j_str(census, "nvidia.library_version");

	if (!uses_cdi(target))
		return;
	if (j_true(census, "nvidia.version_mismatch") ||
	    (module && library && !streq(module, library)))
		fix(fail(out, "the kernel module is %s, but the libraries are %s",
			 either(module, "of one version"), either(library, "of another")),
		    "root reboot", "reboot, to load the module that the update installed");
	else if (module && library)
		pass(out, "the kernel module and the libraries are both %s", module);
}

static void judge_uvm(const struct target *target, struct findings *out)
{
	const json_t *node = j_find(target->nodes, "type", "nvidia-uvm");

	if (!uses_cdi(target))
		return;
	if (j_true(node, "present"))
		pass(out, "/dev/nvidia-uvm exists");
	else if (j_false(node, "present"))
		fix_command(
			fix(fail(out,
				 "/dev/nvidia-uvm, which CUDA needs, does not exist; a container cannot make it"),
			    "root", "make it, and do the same at every boot"),
			"sudo nvidia-modprobe -u -c 0");
}

static void fix_regenerate(json_t *finding, const json_t *census, const json_t *spec)
{
	fix_generate_spec(fix(finding, "root",
			      "generate the spec%s, with NVIDIA's container toolkit",
			      spec ? " again" : ""),
			  census, spec, NULL);
}

static const json_t *unreadable_spec(const json_t *census)
{
	J_FOREACH(spec, j_get(census, "cdi"))
		if (j_get(spec, "error") && contains(path_name(j_str(spec, "path")), "nvidia"))
			return spec;
	return NULL;
}

static void found_no_spec(struct findings *out, const json_t *census)
{
	const json_t *broken = unreadable_spec(census);
	const char *path = j_show(broken, "path"), *error = j_show(broken, "error");

	if (!broken) {
		fix_regenerate(fail(out,
				    "no CDI spec for " CDI_NVIDIA
				    " is in %s, so Podman cannot pass the GPU",
				    cdi_directories_text(census)),
			       census, NULL);
		return;
	}

	json_t *finding = fail(out, "the CDI spec %s cannot be read: %s", path, error);
	if (startswith(error, "Permission denied"))
		fix_command(fix(finding, "root", "let every account read it"), "sudo chmod a+r %s",
			    shell_quote(path));
	else
		fix_regenerate(finding, census, broken);
}

/* A unit that someone wrote may use another name than the one that generate would choose. */
static const char *name_in_use(const struct target *target)
{
	const struct resolved_mapping *by = target->exposed ? target->exposed->by : NULL;
	const json_t *census = target->binding->host->census;

	if (by && by->mapping->cdi && cdi_entry(census, by->mapping->source))
		return by->mapping->source;
	return cdi_name(census, target->device);
}

static const json_t *spec_in_use(const struct target *target)
{
	const json_t *census = target->binding->host->census;

	return cdi_spec_of(census, name_in_use(target)) ?: cdi_spec(census, CDI_NVIDIA);
}

static void judge_entry(const struct target *target, struct findings *out, const json_t *spec)
{
	const json_t *census = target->binding->host->census;
	const char *name = name_in_use(target), *path = j_show(spec, "path");
	const json_t *entry = cdi_entry(census, name), *actual = device_passed_as(census, name);
	const char *missing =
		either(j_at(j_get(spec, "missing"), 0), j_at(j_get(entry, "missing"), 0));

	if (!entry)
		fix_regenerate(fail(out, "the CDI spec %s is stale: it has no %s", path,
				    either(name, "entry for this GPU")),
			       census, spec);
	else if (startswith(missing, "/dev/nvidia-uvm"))
		fix_command(fix(fail(out, "the CDI spec %s lists %s, which does not exist yet",
				     path, missing),
				"root", "make it, and do the same at every boot"),
			    "sudo nvidia-modprobe -u -c 0");
	else if (missing)
		fix_regenerate(fail(out,
				    "the CDI spec %s is stale: it lists %s, which does not exist",
				    path, missing),
			       census, spec);
	else if (actual && actual != target->device)
		fix_regenerate(fail(out, "the CDI spec %s is stale: its %s passes %s", path, name,
				    device_label(actual)),
			       census, spec);
	else
		pass(out, "the CDI spec %s has %s", path, name);
}

static void judge_cdi(const struct target *target, struct findings *out)
{
	const json_t *census = target->binding->host->census;

	if (!uses_cdi(target))
		return;
	if (!j_get(census, "cdi"))
		unknown(out, "the CDI specs were not looked at");
	else if (!spec_in_use(target))
		found_no_spec(out, census);
	else if (!found_cdi_conflict(out, census, name_in_use(target)))
		judge_entry(target, out, spec_in_use(target));
}

static void judge_cdi_version(const struct target *target, struct findings *out)
{
	const json_t *census = target->binding->host->census;
	const json_t *spec = uses_cdi(target) ? spec_in_use(target) : NULL;
	const char *podman = host_runtime_version(target->binding->host);

	if (!spec || !podman)
		return;
	if (!cdi_spec_is_too_new(census, spec)) {
		pass(out, "Podman %s is not known to refuse a CDI spec of version %s", podman,
		     j_show(spec, "version"));
		return;
	}

	json_t *finding = fail(out, "Podman %s cannot read %s, which is CDI %s%s", podman,
			       j_show(spec, "path"), j_show(spec, "version"),
			       j_true(spec, "additional_gids") ? " with additionalGids" : "");
	fix_generate_spec(fix(finding, "root", "generate the spec without additionalGids"), census,
			  spec, "no-additional-gids-for-device-nodes");
	fix(finding, "root", "upgrade to Podman " CDI_GIDS_PODMAN_VERSION " or later");
}

const struct rule nvidia_rules[] = {
	{ "nvidia.versions",
	  RULE_CHECK | RULE_AUDIT,
	  { .target = judge_versions },
	  "NVIDIA's kernel module and libraries are of one version. After an update they differ until the next boot." },
	{ "nvidia.uvm",
	  RULE_CHECK | RULE_AUDIT | RULE_GATE,
	  { .target = judge_uvm },
	  "/dev/nvidia-uvm exists. It is made when CUDA is first used on the host, so it is often absent after a boot." },
	{ "nvidia.cdi",
	  RULE_CHECK | RULE_AUDIT | RULE_CONTAINER,
	  { .target = judge_cdi },
	  "A CDI spec where Podman looks names the chosen GPU, no file beside it has the same name, and every path in it exists. A driver update leaves a spec stale." },
	{ "nvidia.cdi-version",
	  RULE_CHECK | RULE_AUDIT | RULE_CONTAINER,
	  { .target = judge_cdi_version },
	  "Podman can read the spec. Before 5.1 it ignores one of CDI 0.7.0 or later, and calls the device unresolvable." },
	{},
};
