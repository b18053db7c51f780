/* Several profiles as one program, which decides as the kernel would if each were loaded in turn. */
#pragma once

#include "seccomp/abi.h"
#include "seccomp/compile/bpf.h"
#include "seccomp/profile.h"

struct layer {
	const struct seccomp_profile *profile;
	uint32_t unlisted_abi; /* the verdict for a call in an ABI that is neither native nor listed */
};

struct layers {
	enum abi machine;   /* ABI_NATIVE, except to check another machine's tables */
	bool count_denials; /* an errno other than ENOSYS becomes USER_NOTIF, with the errno as its data */
	VEC(struct layer) stack; /* oldest first */
};

MUST_CHECK int layers_compile(struct arena *arena, const struct layers *layers, struct program *program,
			      struct error *err);

/* Adds sbx's own allowlist. */
void layers_add_allowlist(struct arena *arena, struct layers *layers,
			  const struct seccomp_allowlist *changes);

/* Turns counting on, and adds the layer without which it would be unsafe. */
void layers_add_counting(struct arena *arena, struct layers *layers);
