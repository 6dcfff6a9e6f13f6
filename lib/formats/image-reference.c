#include "lib/formats/image-reference.h"
#include "lib/pattern.h"

#define LABEL "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?"
#define REGISTRY "(" LABEL "(\\." LABEL ")*|\\[[0-9a-fA-F:]+])(:[0-9]+)?"
#define COMPONENT "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"
#define TAG "[a-zA-Z0-9_][a-zA-Z0-9_.-]*"
#define DIGEST "[a-zA-Z][a-zA-Z0-9]*:[0-9a-fA-F]+"
#define REFERENCE "(" REGISTRY "/)?" COMPONENT "(/" COMPONENT ")*(:" TAG ")?(@" DIGEST ")?"

#define ALLOWED "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/:@[]"

/* What a pasted command line leaves where its image should be. */
static const struct {
	const char *character, *cause;
} scraps[] = {
	{ " ", "it holds a space, as when one follows the backslash at the end of a line" },
	{ "\t", "it holds a tab, as when one follows the backslash at the end of a line" },
	{ "\u00a0", "it holds a no-break space" },
	{ "\u2013", "it holds an en dash, where an option needs plain hyphens" },
	{ "\u2014", "it holds an em dash, where an option needs plain hyphens" },
	{ "`", "it holds a backtick, which continues a line only in PowerShell" },
	{ "^", "it holds a ^, which continues a line only in the command prompt of Windows" },
};

const char *image_reference_fault(const char *name)
{
	const char *stray = name + strspn(name, ALLOWED);
	int length = 1;

	FOREACH_ROW(scrap, scraps)
		if (startswith(stray, scrap->character))
			return scrap->cause;
	while (*stray && (stray[length] & 0xc0) == 0x80)
		length++;
	if (*stray)
		return text("it holds the character \"%.*s\"", length, stray);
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

	/* Podman lets a name without a registry stand for an image of any. Docker lists it as it
	 * is. */
	return streq(without_default_registry(full), name) || endswith(full, text("/%s", name));
}

const char *image_repository(const char *image)
{
	const char *last = strrchr(image, '/') ?: image;

	return text("%.*s", (int)((size_t)(last - image) + strcspn(last, ":@")), image);
}
