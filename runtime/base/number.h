/* The one strict parser of numbers: decimal digits, nothing around them, no overflow. */
#pragma once

#include "runtime/base/error.h"

MUST_CHECK int parse_u64(const char *text, uint64_t max, uint64_t *value, struct error *err);
MUST_CHECK int parse_i64(const char *text, int64_t min, int64_t max, int64_t *value, struct error *err);

/* A user or group ID. 4294967295 is refused: to the kernel it means "leave as it is". */
MUST_CHECK int parse_id(const char *text, uint32_t *id, struct error *err);
