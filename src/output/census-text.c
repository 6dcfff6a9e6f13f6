#include "src/output/census-text.h"

#include "lib/census/census.h"
#include "lib/census/describe.h"
#include "lib/number.h"
#include "src/output/output.h"

/* One item of an output line: the value at `path`, if known, with a prefix and a suffix. */
struct part {
	const char *before, *path, *after;
};

static void put_field(FILE *f, const char *label, const char *value)
{
	if (value && *value)
		put_line(f, "  %-10s%s", label, value);
}

static const char *join_parts(const json_t *object, const struct part *parts)
{
	json_auto_t *known = json_array();

	for (const struct part *p = parts; p->path; p++)
		if (j_get(object, p->path)) {
			const char *value = j_show(object, p->path);

			if (endswith(p->path, "_bytes"))
				value = format_size(j_int(object, p->path));
			j_add_str(known, text("%s%s%s", p->before, value, either(p->after, "")));
		}
	return j_join(known, ", ");
}

#define PARTS(object, ...) join_parts(object, (const struct part[]){ __VA_ARGS__, {} })

static const char *flag(const json_t *object, const char *path, const char *yes, const char *no)
{
	if (j_true(object, path))
		return yes;
	return j_false(object, path) ? no : "";
}

static const char *usage_of(const json_t *device, const char *pool)
{
	int64_t total = j_int(device, text("memory.%s_total_bytes", pool));
	int64_t used = j_int(device, text("memory.%s_used_bytes", pool));

	return total < 0 ? NULL : text("%s used of %s", format_size(used), format_size(total));
}

static void put_vulkan(FILE *f, const char *label, const json_t *entry)
{
	put_field(f, label,
		  PARTS(entry, { "", "name" }, { "", "driver_version" }, { "API ", "api_version" },
			{ "largest buffer ", "max_allocation_bytes" }));
	J_FOREACH(heap, j_get(entry, "heaps"))
		put_field(f, "",
			  text("heap %s%s",
			       PARTS(heap, { "", "size_bytes" }, { "budget ", "budget_bytes" }),
			       flag(heap, "device_local", ", device-local", "")));
}

static void put_npu(FILE *f, const json_t *npu)
{
	put_field(f, "npu",
		  PARTS(npu, { "core ", "core" }, { "", "state" }, { "firmware ", "firmware" },
			{ "", "columns", " columns" }, { "", "cores", " cores" },
			{ "IOMMU group ", "iommu_group" }));
	put_field(f, "driver",
		  PARTS(npu, { "in-tree: ", "in_tree" }, { "version ", "module_version" },
			{ "API level ", "api_level" }));
	if (j_int(npu, "open_errno") > 0)
		put_field(f, "open", strerror((int)j_int(npu, "open_errno")));
	put_field(f, "in use",
		  PARTS(npu, { "", "mem_usage_bytes" }, { "", "contexts_used", " contexts" },
			{ "at most ", "contexts_limit" }, { "evidence: ", "evidence" }));
	J_FOREACH(context, j_get(npu, "contexts"))
		put_field(f, "context",
			  PARTS(context, { "pid ", "pid" }, { "", "columns", " columns" },
				{ "", "submissions", " submitted" },
				{ "", "completions", " completed" }));
}

static const char *describe_kernels(const json_t *compute)
{
	json_auto_t *wrong = json_array();
	const char *name;
	json_t *kernel;

	json_object_foreach(j_get(compute, "kernels"), name, kernel)
		j_add_str(wrong, j_int(kernel, "wrong_runs") > 0 ? name : NULL);
	if (j_at(wrong, 0))
		return text("WRONG RESULTS from %s; \"check --measure\" says what to do",
			    j_join(wrong, ", "));
	if (j_get(compute, "unfinished"))
		return text("%s did not finish", j_str(compute, "unfinished"));
	if (json_object_size(j_get(compute, "kernels")) == 0)
		return "";
	return text("%zu gave the right results", json_object_size(j_get(compute, "kernels")));
}

static void put_measured(FILE *f, const json_t *m)
{
	json_auto_t *parts = json_array();

	if (j_get(m, "read_bytes_per_second"))
		j_add_str(parts, text("reads %s", format_rate(j_real(m, "read_bytes_per_second"))));
	if (j_get(m, "rated_bytes_per_second"))
		j_add_str(parts,
			  text("rated %s", format_rate(j_real(m, "rated_bytes_per_second"))));
	if (j_get(m, "dispatch_seconds"))
		j_add_str(parts, text("%.1f us per dispatch, %.0f us per submission",
				      j_real(m, "dispatch_seconds") * 1e6,
				      j_real(m, "submit_seconds") * 1e6));
	if (j_get(m, "multiply_adds_per_second"))
		j_add_str(parts, text("%.0f G multiply-adds/s on %s threads with %s",
				      j_real(m, "multiply_adds_per_second") / 1e9,
				      j_show(m, "threads"), j_show(m, "instructions")));
	put_field(f, "speed", j_join(parts, ", "));
	put_field(f, j_at(parts, 0) ? "" : "speed",
		  PARTS(m, { "low, since ", "low" }, { "not measured: ", "error" }));
	put_field(f, "kernels", describe_kernels(j_get(m, "compute")));
}

static void put_device(FILE *f, const json_t *device)
{
	put_line(f, "%s  %s%s%s", device_id(device),
		 flag(device, "integrated", "integrated ", "discrete "),
		 j_is(device, "kind", "npu") ? "NPU" : "GPU",
		 device_asleep(device) ? "; asleep, not probed" : "");
	put_field(f, "model",
		  PARTS(device, { "", "name" }, { "", "arch" }, { "", "pci_id" }, { "", "uuid" }));
	put_field(f, "kernel", either(j_str(device, "driver"), "no driver"));
	J_FOREACH(node, j_get(device, "nodes"))
		put_field(f, J_INDEX(node) ? "" : "nodes", describe_file(node));
	put_field(f, "VRAM", usage_of(device, "vram"));
	put_field(f, "GTT", usage_of(device, "gtt"));
	put_field(f, "state",
		  PARTS(device, { "performance level ", "performance_level" },
			{ "fclk ", "fclk_mhz", " MHz" }, { "", "busy_percent", "% busy" },
			{ "", "celsius", " C" }));
	J_FOREACH(entry, j_get(device, "vulkan"))
		put_vulkan(f, "Vulkan", entry);
	put_measured(f, j_get(device, "measured"));
	put_npu(f, j_get(device, "npu"));
	J_FOREACH(tenant, j_get(device, "tenants"))
		put_field(f, J_INDEX(tenant) ? "" : "held by", describe_tenant(tenant));
	fputc('\n', f);
}

static void put_docker(FILE *f, const json_t *census)
{
	const json_t *docker = j_get(census, "docker");

	if (!j_true(docker, "installed"))
		return;
	put_field(f, "Docker",
		  PARTS(docker, { "", "version" }, { "", "mode" }, { "", "edition" },
			{ "default runtime ", "default_runtime" },
			{ "Compose ", "compose_version" }, { "not asked: ", "error" }));
	if (j_get(docker, "version"))
		put_field(f, "",
			  text("runtimes %s; CDI is %s", j_join(j_get(docker, "runtimes"), ", "),
			       j_count(docker, "cdi_directories") ? "on" : "off"));
}

static void put_host(FILE *f, const json_t *census)
{
	const json_t *host = j_get(census, "host");

	put_line(f, "host  %s%s", PARTS(host, { "", "name" }, { "Linux ", "kernel" }),
		 flag(host, "wsl", ", WSL2", ""));
	put_field(f, "RAM",
		  PARTS(host, { "", "memory.total_bytes" },
			{ "", "memory.available_bytes", " available" },
			{ "swap ", "memory.swap_total_bytes" },
			{ "TTM limit ", "ttm.limit_bytes" }));
	put_field(f, "load",
		  PARTS(host, { "", "load_average" }, { "", "cpus", " CPUs" },
			{ "pressure on CPU ", "pressure.cpu", "%" },
			{ "on memory ", "pressure.memory", "%" }));
	put_measured(f, j_get(host, "measured"));
	put_field(f, "NVIDIA",
		  PARTS(census, { "module ", "nvidia.module_version" },
			{ "libraries ", "nvidia.library_version" },
			{ "CUDA ", "nvidia.cuda_version" },
			{ "container toolkit ", "toolkit.nvidia.version" }));
	put_field(f, "XRT",
		  j_false(census, "xrt.installed") ?
			  "not found" :
			  PARTS(census, { "", "xrt.version" }, { "in ", "xrt.library_dir" },
				{ "NPU plugin: ", "xrt.plugin" },
				{ "opens the NPU: ", "xrt.opens_device" }, { "", "xrt.error" }));
	put_field(f, "Podman",
		  j_false(census, "podman.installed") ?
			  "not installed" :
			  PARTS(census, { "", "podman.version" }, { "runtime ", "podman.runtime" },
				{ "podman-compose ", "podman.compose_version" }));
	put_docker(f, census);
	J_FOREACH(entry, j_get(census, "vulkan.software"))
		put_field(f, "software",
			  text("%s: Vulkan on the CPU, no GPU", j_show(entry, "name")));
	J_FOREACH(entry, j_get(census, "vulkan.unmatched"))
		put_vulkan(f, "unmatched", entry);
	J_FOREACH(lock, j_get(census, "locks"))
		put_field(f, "lock", describe_lock(lock));
	if (j_get(census, "validation"))
		put_field(f, "validate", describe_validation(j_get(census, "validation")));
}

static void put_probe_problems(FILE *f, const json_t *census, bool verbose)
{
	if (j_false(census, "tenants.complete"))
		put_field(f, "note", "the processes of some other users are not visible");
	J_FOREACH(driver, j_get(census, "vulkan.drivers"))
		if (verbose || in_words("failed timeout", j_str(driver, "status")))
			put_field(f, "manifest",
				  PARTS(driver, { "", "manifest" }, { "", "status" },
					{ "", "reason" }));
	J_FOREACH(probe, j_get(census, "probes"))
		if (verbose || in_words("failed timeout", j_str(probe, "status")))
			put_field(f, "probe",
				  PARTS(probe, { "", "name" }, { "", "status" }, { "", "reason" }));
}

void census_print(FILE *f, const json_t *census, const struct request *request)
{
	if (json_array_size(census_devices(census)) == 0)
		fputs("No GPU or NPU.\n\n", f);
	J_FOREACH(device, census_devices(census))
		put_device(f, device);
	put_host(f, census);
	put_probe_problems(f, census, request->verbose);
}

void census_print_devices_briefly(FILE *f, const json_t *devices)
{
	json_auto_t *rows = json_array();

	J_FOREACH(device, devices)
		table_row(rows, either(j_str(device, "name"), "-"), device_id(device),
			  either(j_str(device, "driver"), "none"),
			  device_asleep(device) ? "asleep" : either(usage_of(device, "vram"), "-"),
			  NULL);
	if (json_array_size(rows) > 0)
		put_table(f, "DEVICE,ADDRESS,DRIVER,VRAM", rows);
	else
		fputs("No GPU or NPU.\n", f);
}
