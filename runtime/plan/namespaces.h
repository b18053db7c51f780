/* When each of a container's namespaces is made or joined. */
#pragma once

#include "runtime/spec/spec.h"

/* The flags are CLONE_NEW* bits. */
struct namespace_plan {
	bool joins;       /* some namespace has a path, so a joiner goes first */
	int at_clone;     /* a process cannot move itself into these */
	int before_go;    /* made while the parent makes the cgroup */
	int after_go;     /* these record the ID or the cgroup of their maker */
	bool shifts_time; /* a time namespace, whose offsets are set before it is entered */
	bool has_user;    /* new or joined */
};

int namespace_flag(enum namespace_type type);
bool namespace_is_new(const struct spec *spec, enum namespace_type type);

struct namespace_plan plan_namespaces(const struct spec *spec);
