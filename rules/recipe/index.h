/* Predicts which PyTorch or ONNX Runtime wheel an install selects from its package indexes. */
#pragma once

#include "rules/framework/stack.h"
#include "rules/recipe/requirement.h"

struct wheel {
	const char *release; /* NULL if it is not known. */
	const char *local;   /* The local version, such as "cu128"; NULL for a wheel from PyPI. */
	const char *flavor;  /* The hardware that the wheel is built for; see struct package. */
	bool newest;	     /* A later release would be taken as soon as the index had one. */
	const char *doubt;   /* Why a different wheel may be installed, or NULL. */
};

/*
 * Returns the PyTorch wheel that an install selects. `wanted` combines the bounds of all the
 * install's requirements on PyTorch.
 */
struct wheel index_choose_torch(const struct install *install, const struct requirement *wanted,
				const struct site *site);

/* Like index_choose_torch(), for one of the ONNX Runtime packages. */
struct wheel index_choose_onnx(const struct install *install, const struct requirement *wanted,
			       const struct site *site);

/* True if pip and uv prefer wheel `a` to wheel `b`. */
bool wheel_is_later(struct wheel a, struct wheel b);
