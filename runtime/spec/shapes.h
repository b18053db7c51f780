/* The shapes that one file of this directory defines and another uses. */
#pragma once

#include "runtime/spec/shape.h"
#include "runtime/spec/spec.h"

extern const struct shape bool_shape, u16_shape, u32_shape, u64_shape, i64_shape, id_shape, major_shape,
	minor_shape;
extern const struct shape opt_bool_shape, opt_u16_shape, opt_u32_shape, opt_u64_shape, opt_i64_shape;
extern const struct shape text_shape, long_text_shape, absolute_path_shape, number_list_shape;
/* Bound for a kernel file in which a newline would begin a second command. */
extern const struct shape line_shape;
extern const struct shape arguments_shape, environment_shape;

extern const struct shape process_shape, linux_shape, resources_shape, seccomp_shape;
extern const struct shape namespaces_shape, id_maps_shape, time_offsets_shape, sysctls_shape;

/* The rules that tie a config's fields to its namespaces. */
MUST_CHECK int check_namespace_needs(const struct spec *spec, struct place root);
MUST_CHECK int check_sysctl_namespaces(const struct spec *spec, struct place root);
