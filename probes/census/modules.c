/*
 * Reads the options and blacklists for GPU and NPU kernel modules, from the kernel command line and
 * modprobe.d.
 */
#include "lib/census/hardware.h"
#include "lib/file.h"
#include "probes/probe.h"

#define MODULES "amdgpu,amdxdna,ttm,amdttm,nvidia*,nouveau,i915,xe,intel_vpu"
#define BOOT_OPTIONS "nomodeset amd_iommu iommu"
#define BLACKLIST_OPTIONS "modprobe.blacklist module_blacklist rd.driver.blacklist"
#define COMMAND_LINE "the kernel command line"

/* Replaces "-" with "_" in place. The kernel and modprobe treat both alike in names. */
static char *underscored(char *name)
{
	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return name;
}

static void add_blacklisted(json_t *host, const char *module, const char *source)
{
	if (module && in_globs(MODULES, module))
		j_set_str(j_object(host, "blacklist"), underscored(text("%s", module)), source);
}

static void add_option(json_t *host, const char *assignment, const char *source)
{
	char *value = text("%s", assignment);
	const char *name = underscored(strsep(&value, "="));
	const char *module = text("%.*s", (int)strcspn(name, "."), name);

	if (in_words(BLACKLIST_OPTIONS, name)) {
		json_auto_t *modules = j_split(value, ",");

		J_FOREACH_STR(blacklisted, modules)
			add_blacklisted(host, blacklisted, source);
	} else if (in_words(BOOT_OPTIONS, name) || in_globs(MODULES, module)) {
		json_t *option = j_object(j_object(host, "kernel_options"), name);

		j_set_str(option, "value", value);
		j_set_str(option, "source", source);
	}
}

static void read_modprobe_file(json_t *host, const char *path)
{
	_cleanup_free_ char *content = read_file(path, TEXT_FILE_MAX);

	for (char *continuation = content;
	     continuation && (continuation = strstr(continuation, "\\\n"));)
		memmove(continuation, continuation + 2, strlen(continuation + 2) + 1);
	FOREACH_LINE(line, content) {
		if (line[0] == '#')
			continue;

		json_auto_t *words = j_split(line, " \t\r");
		const char *verb = j_at(words, 0), *module = j_at(words, 1);

		if (streq(verb, "blacklist") ||
		    (streq(verb, "install") && in_words("true false", path_name(j_at(words, 2)))))
			add_blacklisted(host, module, path);
		for (size_t i = 2;
		     streq(verb, "options") && j_at(words, i) && *j_at(words, i) != '#'; i++)
			add_option(host, text("%s.%s", module, j_at(words, i)), path);
	}
}

static void read_modprobe(json_t *host)
{
	static const char *const dirs[] = { "/lib/modprobe.d", "/usr/local/lib/modprobe.d",
					    "/run/modprobe.d", "/etc/modprobe.d" };
	/* A file overrides one of the same name in an earlier directory. */
	json_auto_t *by_name = json_object();
	const char *name;
	json_t *path;

	FOREACH_ROW(dir, dirs) {
		json_auto_t *files = list_directory(*dir, "*.conf");

		J_FOREACH_STR(file, files)
			j_set_str(by_name, path_name(file), file);
	}
	json_object_foreach(by_name, name, path)
		read_modprobe_file(host, json_string_value(path));
}

/* For a device with no driver, records whether each candidate module is installed and loaded. */
static void describe_missing_driver(json_t *device, const char *modules, const char *kernel)
{
	_cleanup_free_ char *index =
		read_file(text("/lib/modules/%s/modules.dep", kernel), 64 * MIB);
	json_auto_t *names = j_split(modules, " ");

	J_FOREACH_STR(name, names) {
		json_t *module = j_add_object(j_array(device, "modules"));

		j_set_str(module, "name", name);
		j_set_bool(module, "loaded", path_exists(text("/sys/module/%s", name)));
		j_set_null(module, "installed");
		if (index)
			j_set_bool(module, "installed",
				   contains(index, text("/%s.ko", name)) ||
					   contains(index, text("/%s-current", name)));
	}
}

/*
 * Parses the kernel command line. As in the kernel, only double quotes are special, and an unclosed
 * quote runs to the end of the line.
 */
static void read_command_line(json_t *host, const char *line)
{
	while (line && *(line += strspn(line, " \t"))) {
		struct buffer b;
		FILE *word = buffer_begin(&b);

		for (bool quoted = false; *line && (quoted || !strchr(" \t", *line)); line++)
			if (*line == '"')
				quoted = !quoted;
			else
				fputc(*line, word);
		add_option(host, buffer_end(&b), COMMAND_LINE);
	}
}

static void modules_start(json_t *census, const struct probe_options *options)
{
	json_t *host = j_object(census, "host");

	j_object(host, "kernel_options");
	j_object(host, "blacklist");
	read_modprobe(host);
	read_command_line(host, probe_read("/proc/cmdline"));

	J_FOREACH(device, census_devices(census)) {
		const char *modules = modules_for(j_str(device, "vendor"), j_str(device, "kind"));

		if (modules && !j_get(device, "driver"))
			describe_missing_driver(device, modules, j_show(host, "kernel"));
	}
}

const struct probe modules_probe = { "modules", modules_start, NULL };
