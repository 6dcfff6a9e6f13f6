#include "probes/measure/kernels.h"

#include <stdint.h>
#ifdef __aarch64__
#include <sys/auxv.h>
#endif

/* Read several places of the buffer at once, as a matrix product does. That prefetches better. */
#define STREAMS 4
#define CHAINS 12 /* Independent sums, enough to hide the latency of two units. */
#define STEPS 100000

#define UNROLLED _Pragma("GCC unroll 16")

/* A result that is stored in a volatile object cannot be optimized away. */
#define KERNELS(name, width, attributes)                                                           \
	typedef uint64_t name##_words __attribute__((vector_size(width)));                         \
	typedef float name##_floats __attribute__((vector_size(width)));                           \
                                                                                                   \
	attributes static void name##_read(const void *data, size_t size)                          \
	{                                                                                          \
		const name##_words *words = data;                                                  \
		size_t n = size / sizeof(*words) / STREAMS;                                        \
		name##_words sums[STREAMS] = { 0 };                                                \
		volatile name##_words result = { 0 };                                              \
                                                                                                   \
		for (size_t i = 0; i < n; i++)                                                     \
			UNROLLED for (size_t s = 0; s < STREAMS; s++) sums[s] |= words[s * n + i]; \
		UNROLLED for (size_t s = 0; s < STREAMS; s++) result |= sums[s];                   \
		(void)result;                                                                      \
	}                                                                                          \
                                                                                                   \
	attributes static double name##_multiply_add(void)                                         \
	{                                                                                          \
		volatile name##_floats result = { 0 };                                             \
		name##_floats sums[CHAINS], factor = result + 0.5F, term = result + 1;             \
                                                                                                   \
		UNROLLED for (int c = 0; c < CHAINS; c++) sums[c] = result;                        \
		for (int i = 0; i < STEPS; i++)                                                    \
			UNROLLED for (int c = 0; c < CHAINS; c++) sums[c] =                        \
				sums[c] * factor + term;                                           \
		UNROLLED for (int c = 0; c < CHAINS; c++) result += sums[c];                       \
		return (double)STEPS * CHAINS * (double)sizeof(factor) / sizeof(float);            \
	}

KERNELS(plain, 16, )

#if defined(__x86_64__)

KERNELS(avx2, 32, __attribute__((target("avx2,fma"))))
KERNELS(avx512, 64, __attribute__((target("avx512f"))))

const struct kernels *kernels_best(void)
{
	static const struct kernels avx512 = { "AVX-512", avx512_read, avx512_multiply_add },
				    avx2 = { "AVX2", avx2_read, avx2_multiply_add },
				    sse2 = { "SSE2", plain_read, plain_multiply_add };

	if (__builtin_cpu_supports("avx512f"))
		return &avx512;
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &avx2 : &sse2;
}

#elif defined(__aarch64__)

/* SVE is written in assembly, because compilers differ in how a single function enables it. */
#define SVE ".arch_extension sve\n"

static size_t sve_bytes(void)
{
	size_t bytes;

	__asm__(SVE "cntb %0" : "=r"(bytes));
	return bytes;
}

static void sve_read(const void *data, size_t size)
{
	const char *at = data, *end = at + size;

	for (size_t step = 4 * sve_bytes(); at + step <= end; at += step)
		__asm__ volatile(SVE ".irp n, 0, 1, 2, 3\nldr z\\n, [%0, #\\n, mul vl]\n.endr"
				 :
				 : "r"(at)
				 : "v0", "v1", "v2", "v3", "memory");
}

static double sve_multiply_add(void)
{
	size_t left = STEPS;

	__asm__ volatile(
		SVE
		"ptrue p0.s\n"
		".irp n, 0, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\nmov z\\n\\().s, #0\n.endr\n"
		"1:\n.irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\nfmla z\\n\\().s, p0/m, z0.s, z0.s\n.endr\n"
		"subs %0, %0, #1\nb.ne 1b"
		: "+r"(left)
		:
		: "cc", "p0", "v0", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24",
		  "v25", "v26", "v27");
	return (double)STEPS * CHAINS * (double)sve_bytes() / sizeof(float);
}

const struct kernels *kernels_best(void)
{
	static const struct kernels sve = { "SVE", sve_read, sve_multiply_add },
				    neon = { "NEON", plain_read, plain_multiply_add };

	return (getauxval(AT_HWCAP) & HWCAP_SVE) && sve_bytes() > 16 ? &sve : &neon;
}

#else

const struct kernels *kernels_best(void)
{
	static const struct kernels plain = { "plain", plain_read, plain_multiply_add };

	return &plain;
}

#endif
