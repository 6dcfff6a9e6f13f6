#include "probes/measure/cpu.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>

#include "lib/file.h"
#include "lib/number.h"
#include "lib/pool.h"
#include "probes/measure/kernels.h"
#include "probes/proc/cgroup.h"

#define HUGE_PAGE (2 * MIB)
#define BUFFER_USUAL GIB
#define CACHE_MULTIPLE 4 /* With a smaller buffer, the cache is what gets measured. */
#define READ_SECONDS 0.4
#define MULTIPLY_SECONDS 0.1
#define OWN_SHARE_MIN 0.85

struct worker {
	pthread_t thread;
	pthread_barrier_t *together;
	size_t cpu, size;
	double bytes_per_second, multiply_adds_per_second, own_share;
};

static double thread_seconds(void)
{
	struct timespec t;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

/* Each thread fills its own buffer, so that the kernel allocates it on the thread's NUMA node. */
static const char *make_buffer(size_t size)
{
	char *data = must(aligned_alloc(HUGE_PAGE, size));

	madvise(data, size, MADV_HUGEPAGE);
	return memset(data, 1, size);
}

static void *work(void *argument)
{
	const struct kernels *kernels = kernels_best();
	struct worker *w = argument;
	double done = 0, start, own;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(w->cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);

	const char *data = make_buffer(w->size);

	/* Read in small steps, so that the threads stop together and share the bus throughout. */
	pthread_barrier_wait(w->together);
	own = thread_seconds();
	start = now_seconds();
	for (size_t at = 0; now_seconds() < start + READ_SECONDS; at = (at + HUGE_PAGE) % w->size) {
		kernels->read(data + at, HUGE_PAGE);
		done += HUGE_PAGE;
	}
	w->bytes_per_second = done / (now_seconds() - start);
	w->own_share = (thread_seconds() - own) / (now_seconds() - start);

	pthread_barrier_wait(w->together);
	for (done = 0, start = now_seconds(); now_seconds() < start + MULTIPLY_SECONDS;)
		done += kernels->multiply_add();
	w->multiply_adds_per_second = done / (now_seconds() - start);
	return NULL;
}

/* True if a CPU list such as "0-3,8" includes `cpu`. */
static bool lists_cpu(const char *list, size_t cpu)
{
	json_auto_t *ranges = j_split(list, ",\n");

	J_FOREACH_STR(range, ranges)
		if (leading_number(range) <= (int64_t)cpu &&
		    (int64_t)cpu <=
			    leading_number(strchr(range, '-') ? strchr(range, '-') + 1 : range))
			return true;
	return false;
}

static const char *read_setting(const char *cgroup, const char *name)
{
	char *content = read_file(text("%s/%s", cgroup_directory(cgroup), name), TEXT_FILE_MAX);

	return content ? strip(pool(content)) : "";
}

/* Returns the CPUs that a cgroup may use. A quota of two CPUs' time counts as two CPUs. */
static cpu_set_t usable_cpus(const char *cgroup)
{
	int64_t quota = CPU_SETSIZE, taken = 0;
	cpu_set_t usable;

	sched_getaffinity(0, sizeof(usable), &usable);
	for (; cgroup[0] == '/' && cgroup[1]; cgroup = path_parent(cgroup)) {
		const char *list = read_setting(cgroup, "cpuset.cpus.effective"),
			   *max = read_setting(cgroup, "cpu.max");
		int64_t period = leading_number(startswith(strchr(max, ' '), " "));

		if (leading_number(max) > 0 && period > 0)
			quota = min64(quota, max64(leading_number(max) / period, 1));
		for (size_t cpu = 0; *list && cpu < CPU_SETSIZE; cpu++)
			if (CPU_ISSET(cpu, &usable) && !lists_cpu(list, cpu))
				CPU_CLR(cpu, &usable);
	}
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &usable) && taken++ >= quota)
			CPU_CLR(cpu, &usable);
	return usable;
}

static json_t *sum_up(const struct worker *workers, size_t n)
{
	double bytes = 0, multiply_adds = 0, own = 0;
	json_t *measured = json_object();

	for (size_t i = 0; i < n; i++) {
		pthread_join(workers[i].thread, NULL);
		bytes += workers[i].bytes_per_second;
		multiply_adds += workers[i].multiply_adds_per_second;
		own += workers[i].own_share / (double)n;
	}
	j_set_int(measured, "read_bytes_per_second", (int64_t)bytes);
	j_set_int(measured, "multiply_adds_per_second", (int64_t)multiply_adds);
	j_set_int(measured, "threads", (int64_t)n);
	j_set_str(measured, "instructions", kernels_best()->name);
	j_set_int(measured, "buffer_bytes", (int64_t)(n * workers->size));
	j_set_str(measured, "low",
		  own < OWN_SHARE_MIN ?
			  text("other work took %.0f%% of the cores' time", 100 * (1 - own)) :
			  NULL);
	return measured;
}

json_t *cpu_measure(const void *argument)
{
	const struct cpu_limits *limits = argument;
	cpu_set_t usable = usable_cpus(limits->cgroup);
	size_t n = (size_t)CPU_COUNT(&usable), started = 0;
	int64_t wanted = max64(BUFFER_USUAL, CACHE_MULTIPLE * sysconf(_SC_LEVEL3_CACHE_SIZE));
	int64_t each =
		n > 0 ? min64(wanted, limits->buffer_max) / (int64_t)n / HUGE_PAGE * HUGE_PAGE : 0;
	struct worker *workers = pool_with(must(calloc(n + 1, sizeof(*workers))), free);
	static pthread_barrier_t together;

	if (each < HUGE_PAGE)
		return json_pack("{ss}", "error",
				 n > 0 ? "too little RAM is free" :
					 "this process may use none of the service's cores");
	pthread_barrier_init(&together, NULL, (unsigned)n);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &usable))
			continue;
		workers[started] =
			(struct worker){ .together = &together, .cpu = cpu, .size = (size_t)each };
		errno = pthread_create(&workers[started].thread, NULL, work, &workers[started]);
		if (errno != 0)
			die("cannot start a thread: %s", strerror(errno));
		started++;
	}
	return sum_up(workers, n);
}
