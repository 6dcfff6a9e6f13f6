/* Explains log errors about native libraries and Python packages, and suggests fixes. */
#include "lib/formats/requirement.h"
#include "lib/pattern.h"
#include "lib/quote.h"
#include "rules/checks/files/file-advice.h"
#include "rules/checks/status/error.h"

#define TORCH_SYMBOLS "*_ZN*3c10*,*_ZN*2at*,*_ZN*5torch*,*aoti_torch*,*torch_library*,*libtorch*"

const char *distribution_label(const json_t *distribution)
{
	return text("%s %s", j_show(distribution, "name"), j_show(distribution, "version"));
}

/*
 * Adds a fix that runs "pip install ARGUMENTS". `beside` is any installed Python distribution in
 * the environment to install into, or NULL if the environment is unknown.
 */
static void fix_with_pip(json_t *finding, const struct service *service, const json_t *beside,
			 const char *summary, const char *arguments)
{
	const struct binding *binding = service->binding;
	const char *site = j_str(beside, "site");
	const char *prefix = pattern_capture("^(.+)/lib(64)?/python[0-9.t]+/site-packages$", site);
	const char *python = prefix && !endswith(prefix, "/.local") ?
				     shell_quote(text("%s/bin/python3", prefix)) :
				     "python3";
	const struct mount *mount = site ? container_mount_at(binding->container, site) : NULL;
	const char *command = prefix && j_false(beside, "has_pip") ?
				      text("uv pip install --python %s %s", python, arguments) :
				      text("%s -m pip install %s", python, arguments);

	/* If site-packages is on a mount, the mount would hide any change to the image. */
	if (mount)
		fix(finding, "", "%s, in the packages that are mounted from %s: pip install %s",
		    summary, mount->source, arguments);
	else
		fix_in_engine(finding, binding, summary, command);
}

static const char *pinned(const char *name, const char *version)
{
	return text("%s==%s", name, version);
}

void fix_reinstall(json_t *finding, const struct service *service, const json_t *distribution)
{
	fix_with_pip(finding, service, distribution,
		     text("reinstall %s", j_show(distribution, "name")),
		     text("--force-reinstall --no-deps %s",
			  pinned(j_show(distribution, "name"), j_show(distribution, "version"))));
}

static const json_t *library_row(const char *name)
{
	J_FOREACH(row, error_table("libraries"))
		if (in_globs(j_str(row, "names"), name))
			return row;
	return NULL;
}

/* Debian names a library's package after its soname: libfoo.so.1 is in libfoo1. */
static const char *debian_package(const char *library)
{
	char *stem = lower_case(
		either(pattern_capture("^(lib[A-Za-z0-9_.+-]+)\\.so\\.[0-9]", library), ""));

	for (char *c = stem; (c = strchr(c, '_')); c++)
		*c = '-';
	return *stem ? text("%s%s%s", stem, matches_pattern(".*[0-9]", stem) ? "-" : "",
			    pattern_capture("\\.so\\.([0-9]+)", library)) :
		       NULL;
}

static void fix_system_library(json_t *finding, const struct service *service, const char *library)
{
	const json_t *row = library_row(library);
	const char *system = either(j_str(service->clues, "system"), "debian");
	const char *sudo =
		service->binding && !service->binding->host->runtime->containers ? "sudo " : "";
	const char *package = either(j_str(row, "debian"), debian_package(library)),
		   *command = NULL;

	if (contains(system, "alpine"))
		command = text("apk add %s",
			       either(j_str(row, "alpine"), shell_quote(text("so:%s", library))));
	else if (contains(system, "fedora") || contains(system, "rhel"))
		command = text(
			"dnf install -y %s",
			either(j_str(row, "fedora"), shell_quote(text("%s()(64bit)", library))));
	else if (contains(system, "debian") && package)
		command = text("apt-get update && %sapt-get install -y %s", sudo,
			       shell_quote(package));
	if (command)
		fix_in_engine(
			finding, service->binding,
			j_get(service->clues, "system") ?
				"install the library's package" :
				"install the library's package (assuming a Debian-based system)",
			text("%s%s", sudo, command));
	else
		fix(finding, "", "install the package that provides %s where the engine runs",
		    library);
}

static void explain_absent_library(const struct service *service, struct findings *out,
				   const char *library)
{
	const json_t *row = library_row(library), *importer = j_get(service->clues, "importer");
	const char *major = either(pattern_capture("\\.so\\.([0-9]+)", library), "");
	json_t *finding = found_error(
		service, out, "the library %s is not installed%s", library,
		importer ? text(", and %s needs it", distribution_label(importer)) : "");

	if (j_get(row, "wheel") && in_words("11 12", major)) {
		fix_with_pip(finding, service, importer,
			     "install NVIDIA's wheel, and add its lib directory to LD_LIBRARY_PATH",
			     text("%s-cu%s", j_str(row, "wheel"), major));
		fix(finding, "", "use a CPU-only build of the package that needs the library");
	} else if (j_get(row, "wheel") || j_get(row, "part_of")) {
		fix(finding, "",
		    "install the library where the dynamic loader can find it; it is part of %s",
		    either(j_str(row, "part_of"), text("CUDA %s", major)));
	} else {
		fix_system_library(finding, service, library);
	}
}

/*
 * Reports that the PyTorch extension `name` was built for a different PyTorch version. `extension`
 * is its installed distribution, or NULL if that was not found.
 */
static void explain_other_torch(const struct service *service, struct findings *out,
				const json_t *extension, const char *name)
{
	const json_t *torch = j_get(service->clues, "torch");
	json_t *finding =
		found_error(service, out, "%s was built for a different PyTorch version than %s",
			    extension ? distribution_label(extension) : name,
			    torch ? j_show(torch, "version") : "the one that is installed");

	if (torch && streq(name, "torchaudio"))
		fix_with_pip(
			finding, service, extension,
			"install the matching torchaudio version, from the same index as PyTorch",
			text("--no-deps %s", pinned(name, j_show(torch, "version"))));
	else if (torch && extension && !startswith(name, "torch"))
		fix_with_pip(
			finding, service, extension,
			"rebuild the package against the installed PyTorch",
			text("--force-reinstall --no-deps --no-build-isolation --no-cache-dir %s",
			     name));
	fix(finding, "",
	    "install torch and %s together from one index, or remove the latter if the engine does not need it",
	    name);
}

void explain_library(const struct service *service, struct findings *out)
{
	const char *library = either(service->error.subject, "named in the error");
	const json_t *owner = j_get(service->clues, "owner");

	/* The dynamic loader reports a library for another CPU architecture as missing. */
	if (*library == '/' && j_true(service->clues, "file.exists")) {
		json_t *finding = found_error(
			service, out, "%s exists, but is built for a different CPU architecture",
			library);

		if (owner)
			fix_reinstall(finding, service, owner);
		fix(finding, "",
		    "build the image, or install the package, for this host's architecture");
	} else if (!owner && in_globs("libtorch*,libc10*", library)) {
		explain_other_torch(service, out, j_get(service->clues, "importer"),
				    either(j_str(service->clues, "importer.name"), "an extension"));
	} else if (owner && (j_get(library_row(library), "wheel") ||
			     j_get(library_row(library), "part_of"))) {
		fix(found_error(service, out,
				"%s provides %s, but not in the dynamic loader's search path",
				distribution_label(owner), library),
		    "", "add the package's lib directory, below %s, to LD_LIBRARY_PATH",
		    j_show(owner, "site"));
	} else if (owner) {
		fix_reinstall(found_error(service, out, "%s is missing its file %s",
					  distribution_label(owner), library),
			      service, owner);
	} else {
		explain_absent_library(service, out, path_name(library));
	}
}

void explain_library_version(const struct service *service, struct findings *out)
{
	fix(found_error(service, out,
			"the system's C or C++ library is older than a package needs (%s)",
			either(service->error.subject, "a newer one")),
	    "", "use a newer base image or distribution, or build that package on this one");
}

void explain_damaged_library(const struct service *service, struct findings *out)
{
	const json_t *owner = j_get(service->clues, "owner");
	json_t *finding =
		found_error(service, out, "a native library%s is damaged, or is for another system",
			    owner ? text(" of %s", distribution_label(owner)) : "");

	if (owner)
		fix_reinstall(finding, service, owner);
	else
		fix(finding, "", "reinstall the package that provides that file");
}

void explain_symbol(const struct service *service, struct findings *out)
{
	const json_t *owner = j_get(service->clues, "owner");
	const char *path = either(service->error.subject, "a native extension");
	const char *name =
		either(j_str(owner, "name"),
		       either(pattern_capture("-packages/([A-Za-z0-9_]+)", path), path_name(path)));

	if (in_globs(TORCH_SYMBOLS, service->error.statement))
		explain_other_torch(service, out, owner, name);
	else
		fix(found_error(
			    service, out,
			    "%s was built against a different version of a library than the one that is loaded",
			    name),
		    "",
		    "install the package and its libraries together, and remove other copies of them from LD_LIBRARY_PATH");
}

static const char *requirement_on(const json_t *importer, const char *name)
{
	J_FOREACH_STR(requirement, j_get(importer, "requires"))
		if (streq(requirement_name(requirement), name))
			return requirement;
	return NULL;
}

/*
 * Explains "No module named ...". The fix never guesses a package name from the module name,
 * because anyone could have published a package under that name.
 */
void explain_module(const struct service *service, struct findings *out)
{
	const char *module = either(service->error.subject, "");
	const char *top = text("%.*s", (int)strcspn(module, "."), module);
	const json_t *owner = j_get(service->clues, "owner"),
		     *importer = j_get(service->clues, "importer");
	const char *known = j_str(error_table("modules"), top);
	const char *requirement = requirement_on(importer, requirement_name(either(known, top)));
	const char *extra = pattern_capture("extra *== *['\"]([^'\"]+)", requirement);

	if (owner && !(requirement && !requirement_allows(requirement, j_str(owner, "version")))) {
		json_t *finding = found_error(
			service, out, "%s is installed, but has no module %s for this Python",
			distribution_label(owner), module);

		fix_reinstall(finding, service, owner);
		fix(finding, "",
		    "if a newer %s has dropped that module, upgrade the package that imports it",
		    j_show(owner, "name"));
	} else if (owner) {
		explain_name(service, out);
	} else if (requirement || known) {
		const char *wanted = requirement ? requirement_without_marker(requirement) : known;

		fix_with_pip(found_error(service, out, "%s needs %s%s, which is not installed",
					 importer ? distribution_label(importer) : "the engine",
					 wanted, extra ? text(" (its extra \"%s\")", extra) : ""),
			     service, importer, "install it", shell_quote(wanted));
	} else {
		fix(found_error(service, out, "the Python module %s is not installed", module), "",
		    "install the package that provides it in the engine's Python environment, or check that the command runs the Python in the engine's venv");
	}
}

void explain_name(const struct service *service, struct findings *out)
{
	const json_t *owner = j_get(service->clues, "owner"),
		     *importer = j_get(service->clues, "importer");
	const char *requirement = requirement_on(importer, j_str(owner, "name"));

	if (!owner || !importer) {
		fix(found_error(service, out,
				"the installed version of %s lacks something that the engine uses",
				either(service->error.subject, "a package")),
		    "",
		    "install the version that the engine asks for; \"pip check\" lists the conflicts");
	} else if (requirement && !requirement_allows(requirement, j_str(owner, "version"))) {
		fix_with_pip(found_error(service, out, "%s needs %s, and %s is installed",
					 distribution_label(importer),
					 requirement_without_marker(requirement),
					 j_show(owner, "version")),
			     service, owner, "install a compatible version",
			     shell_quote(requirement_without_marker(requirement)));
	} else {
		json_t *finding =
			found_error(service, out, "%s does not work with %s",
				    distribution_label(importer), distribution_label(owner));

		fix_with_pip(finding, service, importer,
			     text("upgrade %s", j_show(importer, "name")),
			     text("--upgrade %s", j_show(importer, "name")));
		fix(finding, "", "pin %s to a release from the time of %s", j_show(owner, "name"),
		    distribution_label(importer));
	}
}

void explain_numpy(const struct service *service, struct findings *out)
{
	const json_t *importer = j_get(service->clues, "importer");
	json_t *finding =
		found_error(service, out, "%s was built for NumPy 1, and NumPy 2 is installed",
			    importer ? distribution_label(importer) : "a package");

	fix_with_pip(finding, service, importer, "go back to NumPy 1", "'numpy<2'");
	fix(finding, "", "upgrade that package to a release that supports NumPy 2");
}
