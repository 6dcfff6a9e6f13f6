/* Maps settings between "run" options, Quadlet keys and Compose keys. */
#include "rules/migration/setting.h"

#include "lib/number.h"
#include "lib/quote.h"

/*
 * Keys and options that restrict a service or connect it to a network. They are in lower case, with
 * "-" and "_" removed.
 */
#define ESSENTIAL                                                                               \
	"user,group,dynamicuser,userns*,*idmap,remap*,readonly*,*capabilit*,capdrop,security*," \
	"seccomp*,apparmor*,selinux*,nonewprivileges,mask,mem*,cpu*,*limit*,tasksmax,blkio*,"   \
	"cgroupparent,slice,storageopt,deploy,runtime,protect*,private*,restrict*,*paths,"      \
	"systemcall*,ipaddress*,rootdirectory,rootimage,lockpersonality,umask,"                 \
	"net,network*,pod,ports,publish*,ip,ip6,macaddress,link,links,externallinks,sockets"

enum compose_shape {
	NO_COMPOSE_KEY,
	SWITCH,
	SCALAR,
	NUMBER,
	ITEMS,
	MAP,
};

static const struct equivalent {
	const char *option, *quadlet, *compose;
	enum compose_shape shape;
} equivalents[] = {
	{ "add-host", "AddHost", "extra_hosts", ITEMS },
	{ "annotation", "Annotation", "annotations", MAP },
	{ "cap-add", "AddCapability", "cap_add", ITEMS },
	{ "cap-drop", "DropCapability", "cap_drop", ITEMS },
	{ "cpu-shares", NULL, "cpu_shares", NUMBER },
	{ "cpus", NULL, "cpus", SCALAR },
	{ "cpuset-cpus", NULL, "cpuset", SCALAR },
	{ "device", "AddDevice", "devices", ITEMS },
	{ "device-cgroup-rule", NULL, "device_cgroup_rules", ITEMS },
	{ "dns", "DNS", "dns", ITEMS },
	{ "dns-search", "DNSSearch", "dns_search", ITEMS },
	{ "entrypoint", "Entrypoint", "entrypoint", SCALAR },
	{ "group-add", "GroupAdd", "group_add", ITEMS },
	{ "hostname", "HostName", "hostname", SCALAR },
	{ "init", "RunInit", "init", SWITCH },
	{ "ipc", NULL, "ipc", SCALAR },
	{ "label", "Label", "labels", MAP },
	{ "memory", "Memory", "mem_limit", SCALAR },
	{ "memory-reservation", NULL, "mem_reservation", SCALAR },
	{ "memory-swap", NULL, "memswap_limit", SCALAR },
	{ "name", "ContainerName", "container_name", SCALAR },
	{ "pids-limit", "PidsLimit", "pids_limit", NUMBER },
	{ "privileged", NULL, "privileged", SWITCH },
	{ "read-only", "ReadOnly", "read_only", SWITCH },
	{ "security-opt", NULL, "security_opt", ITEMS },
	{ "shm-size", "ShmSize", "shm_size", SCALAR },
	{ "stop-signal", "StopSignal", "stop_signal", SCALAR },
	{ "sysctl", "Sysctl", "sysctls", MAP },
	{ "tmpfs", "Tmpfs", "tmpfs", ITEMS },
	{ "user", "User", "user", SCALAR },
	{ "workdir", "WorkingDir", "working_dir", SCALAR },
	/*
	 * The rest are not translated: either the request has its own options for them, or the
	 * formats differ too much.
	 */
	{ "command", "Exec", "command" },
	{ "env", "Environment", "environment" },
	{ "env-file", "EnvironmentFile", "env_file" },
	{ "gpus", NULL, "gpus" },
	{ "image", "Image", "image" },
	{ "mount", "Mount" },
	{ "network", "Network", "network_mode" },
	{ "pod", "Pod" },
	{ "publish", "PublishPort", "ports" },
	{ "runtime", NULL, "runtime" },
	{ "ulimit", "Ulimit" },
	{ "userns", "UserNS", "userns_mode" },
	{ "volume", "Volume", "volumes" },
};

struct source_setting *source_setting_add(struct source_settings *settings, const char *section,
					  struct origin origin, json_t *written)
{
	struct source_setting *setting =
		POOL_NEW(struct source_setting, origin, section, pool_json(written));

	LIST_APPEND(settings->list, setting);
	return setting;
}

const char *option_of_quadlet_key(const char *key)
{
	FOREACH_ROW(row, equivalents)
		if (streq(row->quadlet, key))
			return row->option;
	return NULL;
}

const char *option_of_compose_key(const char *key)
{
	FOREACH_ROW(row, equivalents)
		if (streq(row->compose, key))
			return row->option;
	return NULL;
}

static bool is_on(const char *value)
{
	return !*value || in_words("1 true yes on y", lower_case(value));
}

static json_t *compose_value(const struct equivalent *row, const char *argument)
{
	char *value = text("%s", compose_literal(argument));

	switch (row->shape) {
	case SWITCH:
		return json_boolean(is_on(argument));
	case NUMBER:
		return parse_number(argument, 10) >= 0 ? json_integer(parse_number(argument, 10)) :
							 NULL;
	case ITEMS:
		return json_pack("[o]", j_string(value));
	case MAP: {
		const char *name = strsep(&value, "=");

		return json_pack("{so}", name, j_string(either(value, "")));
	}
	default:
		return j_string(value);
	}
}

/* PodmanArgs= works with every version of Podman, unlike most of Quadlet's own keys. */
static json_t *quadlet_value(const struct equivalent *row, const char *argument)
{
	if (!is_printable(argument))
		return NULL;
	if (row->shape == SWITCH)
		return j_string(text("--%s%s", row->option, is_on(argument) ? "" : "=false"));
	return j_string(unit_quote(text("--%s=%s", row->option, argument)));
}

struct source_setting *setting_translate(const struct source_setting *setting,
					 const struct format *format)
{
	struct source_setting translated = *setting;

	if (!setting->argument || setting->approximate || format == &systemd_format)
		return NULL;
	FOREACH_ROW(row, equivalents) {
		if (!streq(row->option, setting->option) || row->shape == NO_COMPOSE_KEY)
			continue;
		translated.section = format == &compose_format ? SECTION_SERVICE : "Container";
		translated.origin.key = format == &compose_format ? row->compose : "PodmanArgs";
		translated.written = pool_json(format == &compose_format ?
						       compose_value(row, setting->argument) :
						       quadlet_value(row, setting->argument));
		return translated.written ? pool_copy(&translated, sizeof(translated)) : NULL;
	}
	return NULL;
}

bool setting_is_essential(const struct source_setting *setting)
{
	json_auto_t *parts =
		j_split(lower_case(either(setting->option, setting->origin.key)), "-_");

	/* A reverse proxy finds a container by its labels. */
	if (streq(setting->option, "label"))
		return in_globs("traefik.*,caddy*", setting->argument);
	return !streq(setting->section, SECTION_PROJECT) &&
	       in_globs(ESSENTIAL, j_join(parts, "")) &&
	       !in_globs("StartLimit*,LimitMEMLOCK,ulimit*,Ulimit", setting->origin.key);
}
