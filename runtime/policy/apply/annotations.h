/* The annotations "sbx.*", by which a pod or an image asks for a tighter policy. */
#pragma once

#include "runtime/base/error.h"

/* NULL after the last. */
const char *annotation_name(size_t index);

MUST_CHECK int annotation_check_name(const char *name, struct error *err);
