#include "src/census-source.h"

#include <pwd.h>

#include "lib/number.h"
#include "lib/pool.h"
#include "probes/census/saved.h"

#define VALIDATE_TIMEOUT 300

const struct option_row host_options[] = {
	OPTION_HEADING("The host"),
	{ "user", OPTION_TEXT(user), "NAME",
	  "account of a rootless service (default: the caller)" },
	{ "rootful", OPTION_FLAG(rootful), NULL, "a system service (the default for root)" },
	{ "device", OPTION_TEXT(device), "SELECTOR",
	  "such as 3090, radeon, igpu, npu, cpu or a PCI address" },
	{ "census", OPTION_TEXT(census), "FILE",
	  "use a saved census (- for stdin) instead of probing" },
	{ "skip", OPTION_LIST(skip), "PROBE", "skip a probe, such as vulkan or podman" },
	{ "timeout", OPTION_REAL(timeout), "SECONDS", "time limit for each probe (default: 5)" },
	{ "wake", OPTION_FLAG(wake), NULL, "probe sleeping devices too" },
	{ "xrt-prefix", OPTION_TEXT(xrt_prefix), "DIR", "where AMD's XRT is unpacked" },
	{},
};

const struct option_row inspection_options[] = {
	OPTION_HEADING("Load tests and locks"),
	{ "measure", OPTION_FLAG(measure), NULL,
	  "measure the device's speed, and check its results" },
	{ "lock", OPTION_LIST(lock), "FILE", "show who holds, and who waits for, a lock file" },
	{ "validate", OPTION_FLAG(validate), NULL, "run xrt-smi validate, which loads the NPU" },
	{ "validate-timeout", OPTION_REAL(validate_timeout), "SECONDS",
	  "time limit for --validate (default: 300)" },
	{ "force", OPTION_FLAG(force), NULL, "validate even while the NPU is in use or locked" },
	{},
};

/* Returns the local account that the engine runs as, or NULL for a rootful service. */
static const char *service_user(const struct request *request)
{
	const char *name = either(request->user, geteuid() == 0 ? getenv("SUDO_USER") : NULL);

	if (request->rootful)
		return NULL;

	const struct passwd *account = name ? getpwnam(name) : getpwuid(geteuid());
	if (!account && parse_number(name, 10) >= 0 && parse_number(name, 10) < UINT32_MAX)
		account = getpwuid((uid_t)parse_number(name, 10));
	if (!account && request->user)
		die("there is no user \"%s\" on this host", name);
	if (!account)
		return either(name, geteuid() == 0 ? NULL : text("%u", geteuid()));
	return account->pw_uid == 0 ? NULL : text("%s", account->pw_name);
}

static enum docker_need docker_need(const struct request *request)
{
	if (request->gate)
		return DOCKER_NOT_QUERIED;
	if (streq(request->runtime, "docker") || streq(request->print, "compose"))
		return DOCKER_NEEDED;
	return request->runtime || request->no_container ? DOCKER_NOT_QUERIED :
							   DOCKER_WITHOUT_PODMAN;
}

struct probe_options host_probe_options(const struct request *request)
{
	return (struct probe_options){
		.user = request->census ? NULL : service_user(request),
		.device = request->device,
		.docker = docker_need(request),
		.wake = request->wake,
		.timeout = given_or(request->timeout, PROBE_TIMEOUT),
		.skip = request->skip,
		.locks = request->lock,
		.xrt_prefix = request->xrt_prefix,
		.validate = request->validate,
		.force = request->force,
		.validate_timeout = given_or(request->validate_timeout, VALIDATE_TIMEOUT),
	};
}

json_t *host_census(const struct request *request, const struct probe_options *options)
{
	static json_t *saved; /* Cached, because standard input can be read only once. */

	if (!request->census)
		return census_collect(options);
	saved = saved ?: pool_json(census_load(request->census));
	/*
	 * --fix and --diff audit several times, and each audit writes the predicted effect of udev
	 * rules into the census, so each needs its own copy.
	 */
	return request->fix || request->diff ? json_deep_copy(saved) : json_incref(saved);
}
