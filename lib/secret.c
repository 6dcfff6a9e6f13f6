#include "lib/secret.h"

#include "lib/util.h"

bool looks_secret(const char *name, const char *value)
{
	return in_globs("*key*,*token*,*secret*,*pass*,*credential*,*auth*", lower_case(name)) ||
	       in_globs("*://*:*@*", value);
}
