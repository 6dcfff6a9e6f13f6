/* Probes the NVIDIA and AMD container toolkits, which Docker uses to pass a GPU to a container. */
#include "lib/child.h"
#include "lib/formats/toml.h"
#include "lib/number.h"
#include "probes/account-files.h"
#include "probes/probe.h"

#define NVIDIA_CONFIG "/etc/nvidia-container-runtime/config.toml"

static struct child *child;

/*
 * True if NVIDIA's config.toml sets no-cgroups. Rootless Docker uses the account's own config.toml
 * if there is one.
 */
static bool has_no_cgroups_setting(const json_t *census)
{
	const char *own = text("%s/.config/nvidia-container-runtime/config.toml",
			       j_show(census, "service.home"));
	bool has_own = j_true(census, "docker.rootless") && path_exists(own);
	AS_OWNER_OF(has_own ? own : NVIDIA_CONFIG);
	_cleanup_free_ char *content =
		account_read_file(has_own ? own : NVIDIA_CONFIG, TEXT_FILE_MAX);
	struct toml_error error;
	json_auto_t *config = content ? toml_parse(content, &error) : NULL;

	return j_true(config, "nvidia-container-cli.no-cgroups");
}

static void toolkit_start(json_t *census, const struct probe_options *options)
{
	json_t *toolkit = j_object(census, "toolkit"), *nvidia = j_object(toolkit, "nvidia");
	const char *hook = find_in_path("nvidia-container-runtime-hook");
	const char *program = find_in_path("nvidia-ctk");
	struct stat st;

	j_set_bool(j_object(toolkit, "amd"), "installed", find_in_path("amd-container-runtime"));
	j_set_bool(nvidia, "installed", hook);
	j_set_int(nvidia, "install_time", hook && stat(hook, &st) == 0 ? st.st_ctime : UNKNOWN);
	child = NULL;
	if (program && probe_wants_docker()) {
		json_auto_t *argv = json_pack("[os]", j_string(program), "--version");

		child = child_start(&(struct child_spec){ .label = "nvidia-ctk --version",
							  .timeout = options->timeout,
							  .argv = argv });
	}
}

static void toolkit_finish(json_t *census, const struct probe_options *options)
{
	json_t *nvidia = j_get(census, "toolkit.nvidia");
	const char *problem = child ? child_wait(child) : NULL;

	if (problem)
		probe_child_failed(child, problem);
	else if (child)
		j_set_str(
			nvidia, "version",
			version_in_name(child->out.data, "NVIDIA Container Toolkit CLI version "));
	if (j_true(nvidia, "installed"))
		j_set_bool(nvidia, "no_cgroups", has_no_cgroups_setting(census));
}

const struct probe toolkit_probe = { "toolkit", toolkit_start, toolkit_finish };
