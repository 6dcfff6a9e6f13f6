/*
 * Selects the build of a framework that a device needs, and writes the pip commands that install
 * it. Used by the fixes for a Containerfile, a venv and a log, and for the build flags of generate.
 */
#pragma once

#include "rules/framework/stack.h"

struct framework_build {
	const char *name;    /* Name of the Python distribution to install. */
	const char *version; /* Such as "2.8.0" or "2.8.*"; NULL for any version. */
	const char *index;   /* URL of the build's own package index, or NULL. */
	bool is_default;     /* True if the default index (PyPI) has the same build. */
	const char *find_links;
	const char *title;     /* For a vendor's build, such as "AMD's own wheels"; else NULL. */
	const char *otherwise; /* Another way to get such a build, or NULL. */
};

/*
 * Chooses the build of "torch", "onnxruntime" or "sherpa-onnx" for the site's device, or returns
 * NULL if none is known. The build is as close to `version` as possible, and has the same major
 * CUDA version as `cuda`. Both `version` and `cuda` may be NULL.
 */
const struct framework_build *build_for_site(const struct site *site, const char *framework,
					     const char *version, const char *cuda);

/*
 * Returns the pip requirement for `package` if it is the build itself or a companion such as
 * torchaudio. Returns NULL for any other package.
 */
const char *build_requirement(const struct framework_build *build, const char *package);

/*
 * Returns the shell-quoted arguments of "pip install" for a build. `installed` is as in struct
 * stack, and selects which of PyTorch's companion packages are included. If it is NULL, the usual
 * companions are.
 */
const char *build_pip_words(const struct framework_build *build, const json_t *installed);

/*
 * Returns the shell commands that replace the packages in `old`, and their companions, with
 * `build`. `pip` is the command that runs pip, and `options` are added after "install".
 */
const char *build_commands(const struct framework_build *build, const char *old,
			   const json_t *installed, const char *pip, const char *options);

/* Returns an installed package that must be rebuilt when PyTorch changes, or NULL. */
const char *torch_extension_among(const json_t *installed);

/*
 * Returns the URL of the index that has a package's builds of one flavor, or NULL if there is no
 * such index.
 */
const char *index_of_flavor(const char *package, const char *flavor);

/* True if `url` is PyTorch's official index for one flavor, such as .../whl/cu128. */
bool is_torch_index(const char *url);

struct python_range {
	const char *oldest, *newest; /* Each is NULL if it is not known. */
};

/* Returns the range of Python versions for which a release of a package has wheels. */
struct python_range pythons_of(const char *package, const char *version);

/* True if this release of the package is known to have no wheel for this Python version. */
bool lacks_wheel_for(const char *package, const char *version, const char *python);
