#include "lib/formats/image-reference.h"
#include "lib/pattern.h"

#define LABEL "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?"
#define REGISTRY "(" LABEL "(\\." LABEL ")*|\\[[0-9a-fA-F:]+])(:[0-9]+)?"
#define COMPONENT "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"
#define TAG "[a-zA-Z0-9_][a-zA-Z0-9_.-]*"
#define DIGEST "[a-zA-Z][a-zA-Z0-9]*:[0-9a-fA-F]+"
#define REFERENCE "(" REGISTRY "/)?" COMPONENT "(/" COMPONENT ")*(:" TAG ")?(@" DIGEST ")?"

#define ALLOWED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/:@[]"

/* Characters that end up in the image name when a command line is pasted incorrectly. */
static const struct {
	const char *character, *cause;
} paste_errors[] = {
	{ " ", "it contains a space; check for one after a backslash at the end of a line" },
	{ "\t", "it contains a tab; check for one after a backslash at the end of a line" },
	{ "\u00a0", "it contains a no-break space" },
	{ "\u2013", "it contains an en dash, where an option needs plain hyphens" },
	{ "\u2014", "it contains an em dash, where an option needs plain hyphens" },
	{ "`", "it contains a backtick, which continues a line only in PowerShell" },
	{ "^", "it contains a ^, which continues a line only in the Windows command prompt" },
};

const char *image_reference_fault(const char *name)
{
	const char *stray = name + strspn(name, ALLOWED);
	int length = 1;

	FOREACH_ROW(row, paste_errors)
		if (startswith(stray, row->character))
			return row->cause;
	while (*stray && (stray[length] & 0xc0) == 0x80)
		length++;
	if (*stray)
		return text("it contains the character \"%.*s\"", length, stray);
	if (matches_pattern(REFERENCE, name))
		return NULL;
	return matches_pattern(REFERENCE, lower_case(name)) ?
		       "it must be in lower case" :
		       "it is not of the form [REGISTRY/]NAME[:TAG]";
}

static const char *without_default_registry(const char *name)
{
	name = either(startswith(name, "docker.io/"), name);
	return either(startswith(name, "library/"), name);
}

bool image_reference_matches(const char *name, const char *full)
{
	if (contains(name, "@"))
		return endswith(full, strchr(name, '@'));
	name = without_default_registry(contains(path_name(name), ":") ? name :
									 text("%s:latest", name));

	/*
	 * Podman resolves a name without a registry against any registry. Docker lists such a name
	 * unchanged.
	 */
	return streq(without_default_registry(full), name) || endswith(full, text("/%s", name));
}

const char *image_repository(const char *image)
{
	const char *last = strrchr(image, '/') ?: image;

	return text("%.*s", (int)((size_t)(last - image) + strcspn(last, ":@")), image);
}
