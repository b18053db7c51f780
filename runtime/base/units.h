/*
 * Sizes, times and CPU counts as people type them. Letters may have either case, and one space may
 * precede the unit. What a fraction leaves below one byte, nanosecond or thousandth is rounded up.
 */
#pragma once

#include "runtime/base/error.h"

/* "4096", "512m", "512Mi", "512MB", "1.5g". As in Docker, every unit is a power of 1024. */
MUST_CHECK int parse_size(const char *text, uint64_t *bytes, struct error *err);

/* "30s", "250ms", "2m", "1.5h", "1d", "1m30s". A bare number is seconds. */
MUST_CHECK int parse_duration(const char *text, uint64_t *nanoseconds, struct error *err);

/* "2", "0.5", or thousandths as in Kubernetes: "500m". The kernel's least is a hundredth. */
MUST_CHECK int parse_cpus(const char *text, uint64_t *millicpus, struct error *err);

/* A whole number of things, such as processes or files. */
MUST_CHECK int parse_count(const char *text, uint64_t *count, struct error *err);

struct quantity {
	char text[32];
};

/* Exact: parsing the text gives the value back. "512MiB", "1.5s", "0.5". */
struct quantity format_size(uint64_t bytes);
struct quantity format_duration(uint64_t nanoseconds);
struct quantity format_cpus(uint64_t millicpus);
struct quantity format_count(uint64_t count);
