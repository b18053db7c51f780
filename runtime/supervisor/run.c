/* The life of a run: its deadlines, its end, and the order of what follows. */
#include "runtime/supervisor/run.h"

#include "runtime/base/fd.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

#define SHORTEST_WAIT_NS (20 * NS_PER_MS)
/* How long the init has to pass on the status of a killed workload. A busy host can keep it waiting. */
#define INIT_PATIENCE_NS (500 * NS_PER_MS)
/*
 * How long a verdict waits for a process that is stuck in the kernel, and output for a reader after a
 * deadline.
 */
#define STUCK_PATIENCE_NS (5 * NS_PER_SECOND)
#define READER_PATIENCE_NS NS_PER_SECOND

static uint64_t later(uint64_t time, uint64_t span)
{
	return span < NEVER - time ? time + span : NEVER - 1;
}

void run_note_trouble(struct run *run, const struct error *trouble)
{
	if (!run->answer.trouble.message[0])
		run->answer.trouble = *trouble;
}

int run_attach(struct run *run, struct error *err)
{
	struct charge *charge = &run->charge;
	const struct runtime runtime = { &run->arena, charge->text[TEXT_ROOT] };
	struct tally *tally;

	if (run->container)
		return 0;
	if (charge->fd[CHARGE_TALLY] >= 0 && (tally = tally_map(charge->fd[CHARGE_TALLY], err)))
		run->tally = tally;
	else if (charge->fd[CHARGE_TALLY] >= 0)
		return -1;
	run->container = container_new(&runtime, charge->text[TEXT_ID]);
	run->container->record.isolation = charge->isolation;
	run->container->dir = take_fd(&charge->fd[CHARGE_STATE]);
	if (run->container->dir < 0)
		return 0;
	if (charge->task.is_exec && record_read(run->container, err) < 0)
		return -1;
	if (charge->task.is_exec)
		run->egress_before = ledger_read(run->container, NULL);
	return backend_of(run->container)->attach(run->container, &charge->task, err);
}

static void enter(struct run *run, enum phase phase, uint64_t span_ns)
{
	run->phase = phase;
	run->phase_ends_ns = later(clock_ns(CLOCK_MONOTONIC), span_ns);
}

static void end(struct run *run, enum ending ending)
{
	if (run->container)
		backend_of(run->container)->end(run->container, &run->charge.task, ending);
}

static void kill_workload(struct run *run)
{
	end(run, ENDING_WORKLOAD);
	enter(run, PHASE_KILLING, run->charge.task.has_init ? INIT_PATIENCE_NS : 0);
}

/*
 * Freeing a program's memory and files takes time. One that has asked to exit was not ended by sbx meanwhile.
 */
static bool note_cause(struct run *run, enum reason cause)
{
	const struct task *task = &run->charge.task;
	bool ending = cause != REASON_OUTPUT && process_is_ending(task->fd[TASK_WORKLOAD], task->workload);
	const char news = ending ? DEADLINE_PASSED_IF_KILLED : DEADLINE_PASSED;

	if (ending)
		run->cause_if_killed = cause;
	else
		tally_note_cause(run->tally, cause);
	if (cause == REASON_TIMEOUT || cause == REASON_CPU_TIME)
		send(task->fd[TASK_LIFELINE], &news, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	return !ending;
}

void run_kill(struct run *run, enum reason cause)
{
	if (run->phase == PHASE_RUNNING || cause == REASON_OUTPUT)
		note_cause(run, cause);
	if (run->phase == PHASE_RUNNING || run->phase == PHASE_GRACE)
		kill_workload(run);
}

static void pass_deadline(struct run *run, enum reason cause)
{
	const struct opt_u64 *grace = &run->charge.bounds.grace_ns;

	if (!note_cause(run, cause)) {
		kill_workload(run);
		return;
	}
	end(run, ENDING_ASK);
	enter(run, PHASE_GRACE, grace->set ? grace->value : DEFAULT_GRACE_NS);
}

/* CPU time cannot grow faster than every processor at once, so an idle run needs no polling. */
static void check_cpu_time(struct run *run, uint64_t now)
{
	const uint64_t bound = run->charge.bounds.cpu_time_ns.value;
	struct opt_u64 used = backend_of(run->container)->cpu_ns(&run->charge.task);
	struct error err;

	used.value -= MIN(used.value, run->unclaimed_cpu_ns);
	if (!used.set) {
		error_set(&err, 0, "its CPU time cannot be read, so the bound on that cannot be kept");
		if (!process_is_ending(run->charge.task.fd[TASK_WORKLOAD], run->charge.task.workload))
			run_note_trouble(run, &err);
		run_kill(run, REASON_KILLED);
	} else if (used.value >= bound && run->tally->started_ns) {
		pass_deadline(run, REASON_CPU_TIME);
	}
	run->next_cpu_check_ns =
		later(now, MAX((bound - MIN(used.value, bound)) / (uint64_t)get_nprocs(), SHORTEST_WAIT_NS));
}

/* Nothing wakes the supervisor at the start. Before it, no deadline is nearer than a whole timeout. */
static uint64_t keep_deadlines(struct run *run, uint64_t now)
{
	const struct bounds *bounds = &run->charge.bounds;
	const bool counts_cpu = bounds->cpu_time_ns.set && !run->charge.task.cpu_time_by_rlimit;
	uint64_t started = run->tally->started_ns, timeout = bounds->timeout_ns.value;
	uint64_t due = !bounds->timeout_ns.set ? NEVER
		       : started               ? later(started, timeout)
					       : later(now, MAX(timeout, SHORTEST_WAIT_NS));

	if (now >= due)
		pass_deadline(run, REASON_TIMEOUT);
	else if (counts_cpu && now >= run->next_cpu_check_ns)
		check_cpu_time(run, now);
	return counts_cpu ? MIN(due, run->next_cpu_check_ns) : due;
}

static bool ended_by_itself(const struct run *run)
{
	const enum reason reason = run->report.verdict.reason;

	return reason == REASON_EXITED || reason == REASON_SIGNALED || reason == REASON_MEMORY;
}

/* Without a PID namespace, the end of the first process is not the end of the rest. */
static void take_end(struct run *run, uint64_t now)
{
	run->ended_ns = run->ended_ns ? run->ended_ns : now;
	enter(run, PHASE_SWEEPING, STUCK_PATIENCE_NS);
	input_end(run);
	flows_gather(run);
	volumes_look(run, now);
	run_observe(run);
	run->spares_rest = run->charge.keeps_background && run->container && ended_by_itself(run);
	if (!run->charge.task.is_exec && !run->init_is_alone &&
	    (run->tally->cause != REASON_EXITED || bounds_have_deadline(&run->charge.bounds)))
		end(run, ENDING_ALL);
}

static void leave_setup(struct run *run, uint64_t now)
{
	struct error err;

	if (run->charge.stage == STAGE_WATCHED && !run->answer.trouble.message[0]) {
		enter(run, PHASE_RUNNING, NEVER);
		run->next_look_ns = now;
	} else if (run->hung_up || run->charge.stage == STAGE_FAILED) {
		/* An exec's client may have died with a cgroup made. */
		if (run->told && run_attach(run, &err) < 0)
			run->container = NULL;
		take_end(run, now);
	}
}

/* A client that stands in for its supervisor cannot take up bounds that nobody kept meanwhile. */
static bool is_abandoned(const struct run *run)
{
	const struct charge *charge = &run->charge;

	if (charge->fd[CHARGE_LINK] < 0)
		return bounds_any(&charge->bounds) || charge->stage == STAGE_FAILED;
	return charge->stage == STAGE_FAILED || (charge->foreground && run->hung_up);
}

static uint64_t watch(struct run *run, uint64_t now)
{
	uint64_t next = NEVER;

	if (run->waits[WAIT_WORKLOAD].revents)
		run->ended_ns = now;
	if (run->waits[WAIT_FIRST].revents || run->init_is_alone || run->charge.task.fd[TASK_FIRST] < 0 ||
	    (run->phase == PHASE_KILLED && now >= run->phase_ends_ns)) {
		take_end(run, now);
		return now;
	}
	if (is_abandoned(run))
		run_kill(run, REASON_KILLED);
	if (run->phase == PHASE_RUNNING && (run->claimed || !run->charge.bounds.claimable))
		next = keep_deadlines(run, now);
	if (run->phase == PHASE_GRACE && now >= run->phase_ends_ns)
		kill_workload(run);
	if (run->phase == PHASE_KILLING && now >= run->phase_ends_ns) {
		end(run, ENDING_ALL);
		enter(run, PHASE_KILLED, STUCK_PATIENCE_NS);
	}
	if (now >= run->next_look_ns)
		volumes_look(run, now);
	return MIN(run->phase == PHASE_RUNNING ? next : run->phase_ends_ns, run->next_look_ns);
}

static uint64_t sweep(struct run *run, uint64_t now)
{
	/* Ever less often, as there is no event to wait for. */
	if (run->container && !run->spares_rest &&
	    !backend_of(run->container)->sweep(run->container, &run->charge.task) && now < run->phase_ends_ns)
		return now + NS_PER_MS +
		       (now + STUCK_PATIENCE_NS - MIN(run->phase_ends_ns, now + STUCK_PATIENCE_NS)) / 4;
	if (run->spares_rest && !backend_of(run->container)->collect(&run->charge.task) &&
	    run->charge.fd[CHARGE_LINK] >= 0)
		run->next_collection_ns = now + SHORTEST_WAIT_NS;
	run_publish(run);
	run->phase = PHASE_CONCLUDED;
	run->answer.concluded = true;
	run->last_flow_ns = now;
	return NEVER;
}

/*
 * Removes an exec's cgroup once what it has left running has ended. v1 has no event for that, so the looks
 * grow ever rarer. When the container ends, its teardown takes over.
 */
static uint64_t collect(struct run *run, uint64_t now)
{
	struct pollfd *container_end = &run->waits[WAIT_WORKLOAD];
	struct error err;
	int first = container_first_pidfd(run->container, &err);

	if (first < 0 || (container_end->fd == first && container_end->revents))
		run->next_collection_ns = 0;
	else if (now >= run->next_collection_ns)
		run->next_collection_ns = backend_of(run->container)->collect(&run->charge.task)
						  ? 0
						  : now + MAX((now - run->ended_ns) / 4, SHORTEST_WAIT_NS);
	/* Hundreds may wait like this, and each cgroup has many descriptors. */
	cgroup_close(run->charge.task.cgroup);
	cgroup_close(run->container->cgroup);
	*container_end = (struct pollfd){ run->next_collection_ns ? first : -1, POLLIN };
	return run->next_collection_ns ? run->next_collection_ns : NEVER;
}

/*
 * Output waits for its reader as long as that takes, unless the client has gone or a deadline has ended the
 * run.
 */
static uint64_t pass_rest_on(struct run *run, uint64_t now)
{
	const struct charge *charge = &run->charge;
	const struct opt_u64 *timeout = &charge->bounds.timeout_ns;
	enum reason cause = run->tally->cause;
	uint64_t given_up = run->last_flow_ns + READER_PATIENCE_NS;

	if (cause == REASON_OUTPUT && timeout->set)
		given_up = MAX(given_up, later(run->tally->started_ns, timeout->value));
	else if (cause != REASON_TIMEOUT && cause != REASON_CPU_TIME && !(charge->foreground && run->hung_up))
		given_up = NEVER;
	run->answer.finished |= !flows_wait(run) || now >= given_up;
	if (run->answer.finished && (charge->keeps_background || !flows_linger(run)))
		flows_close(run);
	return run->answer.finished ? NEVER : given_up;
}

uint64_t run_advance(struct run *run, uint64_t now)
{
	const int *task = run->charge.task.fd;
	uint64_t next = NEVER;

	if (run->phase == PHASE_SETUP)
		leave_setup(run, now);
	if (run->phase != PHASE_SETUP)
		flows_move(run);
	claim_keep(run);
	if (run->phase != PHASE_SETUP && run->phase < PHASE_SWEEPING)
		next = watch(run, now);
	if (run->phase == PHASE_SWEEPING)
		next = sweep(run, now);
	if (run->phase == PHASE_CONCLUDED)
		next = pass_rest_on(run, now);

	bool lives = run->phase != PHASE_SETUP && run->phase < PHASE_SWEEPING;
	flows_wait(run);
	if (lives)
		input_move(run);
	else
		run->waits[WAIT_INPUT] = (struct pollfd){ -1 };
	run->waits[WAIT_FIRST] = (struct pollfd){ lives ? task[TASK_FIRST] : -1, POLLIN };
	if (run->next_collection_ns > 0) {
		const uint64_t next_look = collect(run, now);

		return MIN(next, next_look);
	}
	run->waits[WAIT_WORKLOAD] =
		(struct pollfd){ lives && !run->ended_ns ? task[TASK_WORKLOAD] : -1, POLLIN };
	return next;
}
