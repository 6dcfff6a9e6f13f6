#include "rules/framework/compat.h"

#include "lib/census/cdi.h"
#include "lib/number.h"
#include "rules/container/cdi.h"
#include "rules/container/exposure.h"
#include "rules/container/gpu-request.h"
#include "rules/framework/wheels.h"

/* Releases of the NVIDIA Container Toolkit that changed its CUDA compat hook. */
#define HOOK_SINCE "1.17.5"
#define HOOK_OPTIONAL_SINCE "1.18"
#define HOOK_READS_BRANCHES_SINCE "1.20"

bool is_geforce(const json_t *device)
{
	return contains(j_str(device, "name"), "GeForce");
}

static const char *toolkit_version(const struct site *site)
{
	return j_str(site->census, "toolkit.nvidia.version");
}

static struct assessment assess_search_path(const struct stack *stack, const struct site *site)
{
	const char *module = j_str(site->census, "nvidia.module_version");
	const char *compat = j_at(j_get(stack->seen, "compat"), 0);
	bool older = stack->seen ?
			     version_below(compat, module) :
			     version_below(stack->cuda, j_str(site->census, "nvidia.cuda_version"));

	if (!in_globs("*/cuda*/compat*", stack_variable(stack, site, "LD_LIBRARY_PATH")) ||
	    (stack->seen && (!compat || streq(compat, module))) ||
	    !(older || is_geforce(site->device)))
		return NOTHING;
	return VERDICT(
		"fail",
		text("LD_LIBRARY_PATH puts CUDA's compat library before the host's libcuda, which causes CUDA error %s",
		     older ? "803 under a newer driver" : "804 on a GeForce"),
		.remedy = "remove the compat directory from LD_LIBRARY_PATH");
}

/*
 * True if the image's compat library is from a later driver branch than the host's driver. NVIDIA's
 * base images contain the library of the branch that their CUDA release shipped with.
 */
static bool is_of_later_branch(const struct stack *stack, const struct site *site)
{
	int64_t branch = leading_number(j_str(site->census, "nvidia.module_version"));

	if (stack->seen)
		return branch >= 0 &&
		       leading_number(j_at(j_get(stack->seen, "compat"), 0)) > branch;
	return version_below(j_str(site->census, "nvidia.cuda_version"), stack->cuda);
}

static bool runs_hook(const struct site *site, const struct exposed_device *exposed)
{
	const struct binding *binding = site->binding;
	const json_t *spec = cdi_spec(binding->host, CDI_NVIDIA);

	if (exposed->request)
		return !request_goes_by_hook(binding->container, binding->host);
	/* A census from an older tts-preflight does not list the hooks of a CDI spec. */
	return exposed->by_cdi &&
	       (j_get(spec, "compat_hook") ?
			j_true(spec, "compat_hook") :
			spec && version_at_least(toolkit_version(site), HOOK_SINCE));
}

/*
 * Since toolkit 1.20, the hook uses the compat library only if the library lists the host's driver
 * branch. Returns "fail" if the hook will use it, NULL if it will not, or "unknown". A library that
 * is not in the table is assumed to list the branches that all known ones list.
 */
static const char *status_by_branch(const struct stack *stack, const struct site *site)
{
	const json_t *rows = framework_facts("compat_libraries");
	const json_t *own = j_find(rows, "cuda", cuda_release(stack->cuda));
	const char *branch = text(
		"%lld", (long long)leading_number(j_str(site->census, "nvidia.module_version")));

	if (!version_at_least(toolkit_version(site), HOOK_READS_BRANCHES_SINCE))
		return "fail";
	if (own)
		return in_words(j_str(own, "branches"), branch) ? "fail" : NULL;
	J_FOREACH(row, rows)
		if (!in_words(j_str(row, "branches"), branch))
			return "unknown";
	return "fail";
}

static const char *hook_remedy(const struct site *site, const struct exposed_device *exposed)
{
	const char *update = text("upgrade the driver, or use an image on CUDA %s or older",
				  j_show(site->census, "nvidia.cuda_version"));

	if (exposed->request || !version_at_least(toolkit_version(site), HOOK_OPTIONAL_SINCE))
		return update;
	if (j_get(site->census, "cdi_refresh"))
		return text("%s; or set NVIDIA_CTK_CDI_GENERATE_DISABLED_HOOKS=" CDI_COMPAT_HOOK
			    " in " CDI_REFRESH_SETTINGS ", and restart nvidia-cdi-refresh.service",
			    update);
	return text(
		"%s; or regenerate the CDI spec with \"nvidia-ctk cdi generate --disable-hook " CDI_COMPAT_HOOK
		"\"",
		update);
}

/*
 * The NVIDIA Container Toolkit's hook makes the dynamic loader prefer the image's own libcuda from
 * the cuda-compat package, even for a GPU that does not support CUDA forward compatibility.
 */
static struct assessment assess_hook(const struct stack *stack, const struct site *site)
{
	const struct exposed_device *exposed =
		site->binding ? exposed_find(site->binding, site->device) : NULL;

	if (!exposed || !is_geforce(site->device) || !is_of_later_branch(stack, site) ||
	    !runs_hook(site, exposed))
		return NOTHING;

	const char *status = status_by_branch(stack, site);
	if (!status)
		return NOTHING;
	return VERDICT(
		status,
		text("the image's CUDA is newer than driver %s, so NVIDIA's hook " CDI_COMPAT_HOOK
		     " %s the image's compat library before the host's libcuda, which causes CUDA error 804 on a GeForce",
		     j_show(site->census, "nvidia.module_version"),
		     streq(status, "fail") ? "puts" : "may put"),
		.remedy = hook_remedy(site, exposed), .other_base = true);
}

struct assessment compat_assess(const struct stack *stack, const struct site *site)
{
	if (!is_nvidia(site->device))
		return NOTHING;

	struct assessment a = assess_search_path(stack, site);
	return a.status ? a : assess_hook(stack, site);
}
