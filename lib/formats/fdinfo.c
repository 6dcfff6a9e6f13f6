#include "lib/formats/fdinfo.h"

#include "lib/number.h"

/* Drivers report the same memory under several keys, so only the first row that matches counts. */
static const struct spelling {
	const char *gtt, *vram;
} spellings[] = {
	/* amdxdna's keys come first, because its total counts the heap twice. */
	{ "*-internal-alloc,*-external-alloc", NULL },
	{ "drm-resident-gtt,drm-resident-system*,drm-resident-memory",
	  "drm-resident-vram*,drm-resident-local*" },
	{ "drm-memory-gtt", "drm-memory-vram" },
	{ "drm-total-gtt,drm-total-system*,drm-total-memory", "drm-total-vram*,drm-total-local*" },
};

static int64_t first_known(const int64_t sums[ARRAY_SIZE(spellings)])
{
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (sums[i] >= 0)
			return sums[i];
	return UNKNOWN;
}

struct fdinfo fdinfo_parse(char *content)
{
	struct fdinfo info = { .client_id = UNKNOWN,
			       .evicted_vram_bytes = UNKNOWN,
			       .engine_ns = UNKNOWN,
			       .engine_cycles = UNKNOWN };
	int64_t gtt[ARRAY_SIZE(spellings)], vram[ARRAY_SIZE(spellings)];

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		gtt[i] = vram[i] = UNKNOWN;
	FOREACH_LINE(line, content) {
		char *rest = line;
		const char *key = strsep(&rest, ":"), *value = rest ? strip(rest) : "";

		if (streq(key, "drm-pdev"))
			snprintf(info.pdev, sizeof(info.pdev), "%s", value);
		else if (streq(key, "drm-client-id"))
			info.client_id = parse_number(value, 10);
		else if (streq(key, "amd-evicted-vram"))
			info.evicted_vram_bytes = parse_size(value);
		else if (startswith(key, "drm-engine-") && endswith(value, "ns"))
			info.engine_ns = add_known(info.engine_ns, leading_number(value));
		else if (startswith(key, "drm-cycles-"))
			info.engine_cycles = add_known(info.engine_cycles, leading_number(value));
		for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
			if (in_globs(spellings[i].gtt, key))
				gtt[i] = add_known(gtt[i], parse_size(value));
			else if (in_globs(spellings[i].vram, key))
				vram[i] = add_known(vram[i], parse_size(value));
	}
	info.gtt_bytes = first_known(gtt);
	info.vram_bytes = first_known(vram);
	return info;
}
