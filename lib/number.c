#include "lib/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "lib/embedded.h"

static const char *const binary_units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB" };

static int64_t scan_number(const char *s, int base, char **ret_end)
{
	if (!s || !isxdigit((unsigned char)*s))
		return UNKNOWN;

	errno = 0;
	int64_t n = strtoll(s, ret_end, base);
	return errno || *ret_end == s || n > NUMBER_MAX ? UNKNOWN : n;
}

int64_t parse_number(const char *s, int base)
{
	char *end;
	int64_t n = scan_number(s, base, &end);

	return n < 0 || *end ? UNKNOWN : n;
}

int64_t leading_number(const char *s)
{
	char *end;

	return scan_number(s, 10, &end);
}

static int64_t unit_bytes(const char *unit)
{
	static const char prefixes[] = "KMGT";
	int64_t bytes = 1, step;

	if (!*unit || strcasecmp(unit, "B") == 0)
		return 1;

	const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
	if (prefix && (!unit[1] || strcasecmp(unit + 1, "iB") == 0 || streq(unit + 1, "i")))
		step = 1024;
	else if (prefix && strcasecmp(unit + 1, "B") == 0)
		step = 1000;
	else
		return UNKNOWN;
	for (const char *p = prefixes; p <= prefix; p++)
		bytes *= step;
	return bytes;
}

int64_t parse_size(const char *s)
{
	_cleanup_free_ char *copy = must(strdup(either(s, "")));
	int64_t fraction = 0, scale = 1;
	char *end;

	int64_t whole = scan_number(strip(copy), 10, &end);
	if (whole < 0)
		return UNKNOWN;
	if (*end == '.' && isdigit((unsigned char)end[1]))
		for (end++; isdigit((unsigned char)*end); end++)
			if (scale < 1000000) {
				fraction = fraction * 10 + (*end - '0');
				scale *= 10;
			}

	int64_t unit = unit_bytes(strip(end));
	if (unit < 0 || whole >= NUMBER_MAX / unit || (unit == 1 && fraction > 0))
		return UNKNOWN;
	return whole * unit + fraction * unit / scale;
}

int64_t parse_runtime_size(const char *s)
{
	char *size = lower_case(either(s, ""));

	if (in_globs("*[0-9][kmgt]b", size))
		size[strlen(size) - 1] = '\0';
	return parse_size(size);
}

const char *format_size(int64_t bytes)
{
	double value = (double)bytes;
	size_t unit = 0;

	if (bytes < 0)
		return "unknown";
	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(binary_units); unit++)
		value /= 1024;
	return text("%.*f %s", bytes >= GIB, value, binary_units[unit]);
}

const char *exact_size(int64_t bytes)
{
	size_t unit = 0;

	for (; bytes > 0 && bytes % 1024 == 0 && unit < 4; unit++)
		bytes /= 1024;
	return text("%" PRId64 "%s", bytes, binary_units[unit]);
}

static int compare_versions(const char *a, const char *b)
{
	while (*a || *b) {
		int64_t x = max64(leading_number(a), 0), y = max64(leading_number(b), 0);

		if (x != y)
			return x < y ? -1 : 1;
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
		a = *a == '.' ? a + 1 : "";
		b = *b == '.' ? b + 1 : "";
	}
	return 0;
}

bool version_below(const char *version, const char *bound)
{
	return leading_number(version) >= 0 && bound && compare_versions(version, bound) < 0;
}

bool version_at_least(const char *version, const char *bound)
{
	return leading_number(version) >= 0 && bound && compare_versions(version, bound) >= 0;
}

const char *version_threshold(const char *name)
{
	const json_t *rows = j_get(embedded_json("rules/data/versions.json"), "thresholds");

	return j_str(j_find(rows, "name", name), "version");
}

const char *version_in_name(const char *name, const char *prefix)
{
	const char *rest = startswith(name, prefix);
	size_t n = rest ? strspn(rest, "0123456789.") : 0;

	if (n > 0 && rest[n - 1] == '.')
		n--;
	return n > 0 && memchr(rest, '.', n) ? text("%.*s", (int)n, rest) : NULL;
}

const char *format_rate(double bytes_per_second)
{
	return text("%.*f GB/s", bytes_per_second < 1e11, bytes_per_second / 1e9);
}
