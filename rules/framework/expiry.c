#include "rules/framework/expiry.h"

#include <time.h>

#include "rules/framework/wheels.h"
#include "rules/plan/profile.h"

#define DAY_SECONDS 86400
#define NUMBERED_TAGS "[0-9]*,v[0-9]*"

const char *row_origin(const json_t *row, const json_t *profile)
{
	const char *source = j_str(row, "source"), *date = j_str(row, "date");

	if (!date)
		return j_str(profile, "images_source");
	return source ? text("%s, %s", source, date) : date;
}

/* Returns the last YYYY-MM-DD or YYYY-MM date in `s` as seconds since the epoch, or UNKNOWN. */
static int64_t last_date_in(const char *s)
{
	int64_t seconds = UNKNOWN;

	for (; s && (s = strchr(s, '2')); s++) {
		struct tm date = { .tm_mday = 1 };

		if (in_globs("2[0-9][0-9][0-9]-[01][0-9]*", s) &&
		    (strptime(s, "%Y-%m-%d", &date) || strptime(s, "%Y-%m", &date)))
			seconds = timegm(&date);
	}
	return seconds;
}

/*
 * True if the row only repeats what the image's name says, such as "torch+cpu" for the tag
 * "latest-cpu". Such a row does not expire.
 */
static bool only_repeats_name(const json_t *row, const char *image)
{
	static const struct {
		const char *backend, *names;
	} spellings[] = {
		{ "cpu", "*cpu*" },	    { "cuda", "*cuda*,*gpu*,*nvidia*" },
		{ "hip", "*rocm*,*hip*" },  { "vulkan", "*vulkan*" },
		{ "xpu", "*intel*,*xpu*" },
	};
	const char *holds = either(j_str(row, "holds"), "");
	struct package package = package_parse(holds);

	if (package.version || contains(holds, " ") || j_get(row, "cuda"))
		return false;
	FOREACH_ROW(spelling, spellings)
		if (streq(package_backend(&package), spelling->backend))
			return in_globs(spelling->names, image);
	return false;
}

const char *row_expiry(const json_t *row, const json_t *profile, const char *image,
		       const json_t *census)
{
	int64_t recorded = last_date_in(row_origin(row, profile));
	int64_t days = (j_int(census, "time") - recorded) / DAY_SECONDS;

	if (recorded < 0 || days <= j_int(framework_facts("floating_tag_days"), "") ||
	    in_globs(NUMBERED_TAGS, image_tag(image)) || only_repeats_name(row, image))
		return NULL;
	return text(
		"this information was recorded %lld days before the census, and the tag may have moved to another image since",
		(long long)days);
}
