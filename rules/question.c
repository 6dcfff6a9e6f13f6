#include "rules/question.h"

const struct question question_starts = { "starts", "Will it start?" };
const struct question question_device = { "device", "Does it get its device?" };
const struct question question_code = { "code", "Does it have code for that device?" };
const struct question question_data = { "data", "Does it have its data?" };
const struct question question_fits = { "fits", "Does it fit?" };
const struct question question_speaks = { "speaks", "Does it speak, and fast enough?" };

const struct question *const questions[] = {
	&question_starts, &question_device, &question_code, &question_data,
	&question_fits,	  &question_speaks, NULL,
};

static const char *const basis_names[] = {
	[BASIS_INFERRED] = "inferred",
	[BASIS_INSPECTED] = "inspected",
	[BASIS_OBSERVED] = "observed",
};

const char *basis_name(enum basis basis)
{
	return basis_names[basis];
}

enum basis basis_named(const char *name)
{
	FOREACH_ROW(known, basis_names)
		if (streq(*known, name))
			return (enum basis)(known - basis_names);
	return BASIS_NONE;
}
