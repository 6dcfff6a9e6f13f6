/* Estimates from an input text how long the synthesized speech should be. */
#pragma once

/* Returns the approximate time that it takes to say a text. */
double speaking_seconds(const char *utf8);

/*
 * Returns the approximate time that it takes to say the longest part of a text that repeats one
 * phrase three or more times.
 */
double repeated_seconds(const char *utf8);
