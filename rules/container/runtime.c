#include "rules/container/runtime.h"

#include "rules/container/format.h"

enum {
	PODMAN,
	NONE,
};

static const struct runtime runtimes[] = {
	[PODMAN] = { "Podman", true, "podman", &quadlet_format, "5.0" },
	/* A bare binary gets no unit, but its udev rule and build flags are planned as for one. */
	[NONE] = { "no container", false, NULL, &quadlet_format },
};

const struct runtime *runtime_for(const struct request *request)
{
	return &runtimes[request->no_container ? NONE : PODMAN];
}
