#include "rules/container/runtime.h"

#include "rules/container/format.h"
#include "rules/finding.h"

enum {
	PODMAN,
	DOCKER,
	NONE,
};

static const struct runtime runtimes[] = {
	[PODMAN] = { "podman", "Podman", &quadlet_format, RULE_PODMAN, .containers = true,
		     .gpus_since = "5.0", .cdi_specs = "cdi", .cdi_gids_since = "5.1",
		     .cdi_setting = "add /etc/cdi to cdi_spec_dirs in containers.conf" },
	[DOCKER] = { "docker", "Docker", &compose_format, RULE_DOCKER, .containers = true,
		     .daemon = true, .gpus_since = "19.03", .cdi_specs = "docker.cdi",
		     .cdi_gids_since = "26.1",
		     .cdi_setting =
			     "set \"features\": {\"cdi\": true} in daemon.json and restart Docker (stops its containers)" },
	[NONE] = { "none", "systemd", &systemd_format, .cdi_specs = "cdi" },
};

const struct runtime *runtime_named(const char *name)
{
	FOREACH_ROW(runtime, runtimes)
		if (streq(runtime->name, name))
			return runtime;
	return NULL;
}

const struct runtime *runtime_for_compose(const struct request *request, const json_t *census)
{
	bool podman_composes = j_true(census, "podman.compose_installed") ||
			       j_get(census, "docker.compose_version");

	if (in_words("podman docker", request->runtime))
		return runtime_named(request->runtime);
	if (!j_true(census, "docker.installed") && j_true(census, "podman.installed") &&
	    podman_composes)
		return &runtimes[PODMAN];
	return &runtimes[DOCKER];
}

const struct runtime *runtime_for(const struct request *request, const json_t *census)
{
	bool only_docker =
		j_true(census, "docker.installed") && j_false(census, "podman.installed");

	if (request->runtime)
		return runtime_named(request->runtime);
	if (streq(request->print, "compose"))
		return runtime_for_compose(request, census);
	/* A gate without --runtime belongs to a Quadlet. */
	if (request->gate || in_words("quadlet devices dropin", request->print))
		return &runtimes[PODMAN];
	if (only_docker)
		return &runtimes[DOCKER];
	return &runtimes[streq(request->print, "service") ? NONE : PODMAN];
}
