/*
 * The layout of the known-answer kernels' data, for both GLSL and C. The input is a matrix of ROWS
 * rows of 32-bit words, followed by one more row that is the vector.
 */
#define ROWS 64
#define WORDS 128 /* Words per row. */
#define VECTOR (ROWS * WORDS)

/* The large buffer's word at index i is i * PATTERN_STEP + 1. No two of its words are equal. */
#define PATTERN_STEP 0x9e3779b1U
#define PATTERN_WORDS 128 /* Words that each invocation writes. */
