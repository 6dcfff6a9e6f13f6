/* The inner loops of the CPU's measurement, for the widest vectors that this processor has. */
#pragma once

#include <stddef.h>

#define READ_BLOCK 65536 /* A buffer's address and size are multiples of this. */

struct kernels {
	const char *name;
	void (*read)(const void *data, size_t size);
	double (*multiply_add)(void); /* Returns the number of 32-bit multiply-adds done. */
};

const struct kernels *kernels_best(void);
