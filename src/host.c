#include "src/host.h"

#include <pwd.h>

#include "lib/number.h"
#include "probes/files/saved-census.h"

#define PROBE_TIMEOUT 5
#define VALIDATE_TIMEOUT 300

const struct option_row host_options[] = {
	{ "user", OPTION_TEXT, "NAME", "whose rootless service (default: the caller's)" },
	{ "rootful", OPTION_FLAG, NULL, "a system service (the default for root)" },
	{ "device", OPTION_TEXT, "SELECTOR",
	  "PCI address, node, driver, vendor, arch, igpu, dgpu or npu" },
	{ "census", OPTION_TEXT, "FILE",
	  "use a saved census (- for standard input); probe nothing" },
	{ "skip", OPTION_LIST, "PROBE", "leave a probe out, such as vulkan or podman" },
	{ "timeout", OPTION_REAL, "SECONDS", "deadline for each probe (default: 5)" },
	{ "wake", OPTION_FLAG, NULL, "probe sleeping devices too" },
	{ "xrt-prefix", OPTION_TEXT, "DIR", "where AMD's XRT is unpacked" },
	{},
};

const struct option_row inspection_options[] = {
	{ "lock", OPTION_LIST, "FILE", "show who holds, and who waits for, a lock file" },
	{ "validate", OPTION_FLAG, NULL, "run xrt-smi validate, which loads the NPU" },
	{ "validate-timeout", OPTION_REAL, "SECONDS", "its deadline (default: 300)" },
	{ "force", OPTION_FLAG, NULL, "validate even while the NPU is in use or locked" },
	{},
};

/* The account that the engine runs as, on this machine; NULL for a rootful service. */
static const char *service_user(const json_t *args)
{
	const char *name = either(j_str(args, "user"), geteuid() == 0 ? getenv("SUDO_USER") : NULL);

	if (j_true(args, "rootful"))
		return NULL;

	const struct passwd *account = name ? getpwnam(name) : getpwuid(geteuid());
	if (!account && parse_number(name, 10) >= 0 && parse_number(name, 10) < UINT32_MAX)
		account = getpwuid((uid_t)parse_number(name, 10));
	if (!account && j_get(args, "user"))
		die("there is no user \"%s\" on this host", name);
	if (!account)
		return either(name, geteuid() == 0 ? NULL : text("%u", geteuid()));
	return account->pw_uid == 0 ? NULL : text("%s", account->pw_name);
}

struct probe_options host_probe_options(const json_t *args)
{
	options_exclude(args, "user", "rootful");
	options_exclude(args, "census", "validate");
	options_exclude(args, "census", "lock");
	return (struct probe_options){
		.user = j_get(args, "census") ? NULL : service_user(args),
		.device = j_str(args, "device"),
		.wake = j_true(args, "wake"),
		.timeout = option_real(args, "timeout", PROBE_TIMEOUT),
		.skip = j_get(args, "skip"),
		.locks = j_get(args, "lock"),
		.xrt_prefix = j_str(args, "xrt-prefix"),
		.validate = j_true(args, "validate"),
		.force = j_true(args, "force"),
		.validate_timeout = option_real(args, "validate-timeout", VALIDATE_TIMEOUT),
	};
}

json_t *host_census(const json_t *args, const struct probe_options *options)
{
	return j_get(args, "census") ? census_load(j_str(args, "census")) : census_collect(options);
}
