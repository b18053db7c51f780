/*
 * NOTIFY_SOCKET: passes a workload's READY=1 on to the service manager that runs sbx.
 * A sandbox gets no such path to the host.
 */
#pragma once

#include "runtime/container/job.h"

/* create: adds the mount and the variable to the spec, and later makes the directory. */
void notify_plan(struct job *job);
MUST_CHECK int notify_prepare(struct job *job, struct error *err);

/* start: binds the socket, if the container has a place for one. */
MUST_CHECK int notify_listen(struct job *job, struct error *err);

/* Takes one message, given the job. Returns false once the workload has said that it is ready. */
bool notify_forward(void *job);

/* Returns when it has, or has ended. */
void notify_await(struct job *job);
