/* Which wheel of a framework an install takes from its indexes. */
#pragma once

#include "rules/framework/stack.h"
#include "rules/recipe/requirement.h"

struct wheel {
	const char *release; /* NULL if it is not known. */
	const char *local;   /* Its local version, such as "cu128"; NULL for one from PyPI. */
	const char *flavor;  /* As in struct package. */
	bool newest;	     /* A later release would be taken as soon as the index had one. */
	const char *doubt;   /* Why it may be another. */
};

/* `wanted` has the bounds of all the install's requirements on PyTorch. */
struct wheel index_choose_torch(const struct install *install, const struct requirement *wanted,
				const struct site *site);

/* The same for one of ONNX Runtime's packages. */
struct wheel index_choose_onnx(const struct install *install, const struct requirement *wanted,
			       const struct site *site);

/* Whether pip and uv rank the first wheel above the second. */
bool wheel_is_later(struct wheel a, struct wheel b);
