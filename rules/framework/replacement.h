/*
 * The build of a framework that a device needs. The fixes for a Containerfile, a venv and a log,
 * and the build flags of generate, all come from here.
 */
#pragma once

#include "rules/framework/stack.h"

struct framework_build {
	const char *name;    /* The distribution to install. */
	const char *version; /* Such as "2.8.0" or "2.8.*"; NULL for whatever the index has. */
	const char *index;   /* The index that has it; NULL if it has none of its own. */
	bool is_default;     /* The default index has this very build too. */
	const char *find_links;
	const char *title;     /* For a vendor's build, such as "AMD's own wheels"; else NULL. */
	const char *otherwise; /* Another way to get such a build, or NULL. */
};

/*
 * Chooses the build of "torch", "onnxruntime" or "sherpa-onnx" for the site's device; NULL if none
 * is known. It stays as close to `version` as it can, and `cuda` is a release that it must match.
 * Each may be NULL.
 */
const struct framework_build *build_for_site(const struct site *site, const char *framework,
					     const char *version, const char *cuda);

/* The requirement for a build, or for a member of its family. NULL for any other package. */
const char *build_requirement(const struct framework_build *build, const char *package);

/*
 * What follows "pip install" to get a build, quoted for a shell. `installed` is as in struct stack,
 * and tells which members of PyTorch's family come along. With NULL, the usual ones do.
 */
const char *build_pip_words(const struct framework_build *build, const json_t *installed);

/*
 * The shell commands that replace the packages in `old`, and their family, by a build. `pip` is the
 * command that runs pip, and `options` follow its "install".
 */
const char *build_commands(const struct framework_build *build, const char *old,
			   const json_t *installed, const char *pip, const char *options);

/* An installed package that has to be built again for another PyTorch, or NULL. */
const char *torch_extension_among(const json_t *installed);

/* The URL of the index with a package's builds of one flavor, or NULL if it has no such index. */
const char *index_of_flavor(const char *package, const char *flavor);

/* Whether a URL is PyTorch's own index of one flavor. */
bool is_torch_index(const char *url);

struct python_range {
	const char *oldest, *newest; /* Each is NULL if it is not known. */
};

/* The releases of Python that a release of a package has wheels for. */
struct python_range pythons_of(const char *package, const char *version);

/* Whether that range is known, and a release of Python is outside it. */
bool lacks_wheel_for(const char *package, const char *version, const char *python);
