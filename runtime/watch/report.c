#include "runtime/watch/report.h"

#include "runtime/base/clock.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static const char *const reason_names[] = {
	[REASON_EXITED] = "exited",   [REASON_SIGNALED] = "signaled",
	[REASON_TIMEOUT] = "timeout", [REASON_CPU_TIME] = "cpu-time",
	[REASON_MEMORY] = "memory",   [REASON_OUTPUT] = "output",
	[REASON_KILLED] = "killed",   [REASON_SETUP_FAILED] = "setup-failed",
};

static enum reason find_reason(const struct report *report, int signal)
{
	const struct tally *tally = report->tally;

	if (!tally->created)
		return REASON_SETUP_FAILED;
	if (tally->cause != REASON_EXITED)
		return tally->cause;
	if (signal == 0)
		return REASON_EXITED;
	if (tally_was_sent(tally, signal))
		return REASON_KILLED;
	if (signal == SIGKILL && report->usage.oom_kills.value > 0)
		return REASON_MEMORY;
	return report->init_died ? REASON_KILLED : REASON_SIGNALED;
}

void report_judge(struct report *report)
{
	struct verdict *verdict = &report->verdict;
	bool known = report->status >= 0;

	verdict->signal = known && WIFSIGNALED(report->status) ? WTERMSIG(report->status) : 0;
	verdict->reason = find_reason(report, verdict->signal);
	if (verdict->reason == REASON_SETUP_FAILED)
		verdict->signal = 0;
	if (verdict->reason == REASON_SETUP_FAILED || (!known && verdict->reason == REASON_EXITED))
		verdict->exit_code = -1;
	else
		verdict->exit_code = tally_exit_code(report->tally, known ? report->status : SIGKILL);
}

static void put_count(struct json_writer *out, const char *key, struct opt_u64 count)
{
	if (count.set)
		json_put_u64(out, key, count.value);
	else
		json_put_null(out, key);
}

static void put_seconds(struct arena *arena, struct json_writer *out, const char *key, struct opt_u64 ns)
{
	if (ns.set)
		json_put_number(out, key,
				arena_printf(arena, "%" PRIu64 ".%06" PRIu64, ns.value / NS_PER_SECOND,
					     ns.value % NS_PER_SECOND / 1000));
	else
		json_put_null(out, key);
}

static const char *signal_name(struct arena *arena, int signal)
{
	if (signal == 0)
		return NULL;
	if (sigabbrev_np(signal))
		return arena_printf(arena, "SIG%s", sigabbrev_np(signal));
	return arena_printf(arena, "SIGRTMIN%+d", signal - SIGRTMIN);
}

static void put_limits_hit(struct json_writer *out, const struct report *report)
{
	const struct {
		const char *name;
		bool hit;
	} limits[] = {
		{ "memory", report->usage.oom_kills.value > 0 },
		{ "pids", report->usage.refused_forks.value > 0 },
		{ "workspace", report->workspace_full },
		{ "tmp", report->tmp_full },
		{ "output", report->tally->output_cut },
	};

	json_open_array(out, "limitsHit");
	for (size_t i = 0; i < ARRAY_LEN(limits); i++)
		if (limits[i].hit)
			json_put_string(out, NULL, limits[i].name);
	json_close_array(out);
}

static void put_denied_syscalls(struct arena *arena, struct json_writer *out, const struct tally *tally)
{
	if (!tally->counts_syscalls) {
		json_put_null(out, "syscalls");
		return;
	}
	json_open_object(out, "syscalls");
	for (int number = 0; number < DENIAL_NUMBERS; number++)
		if (tally->syscalls.by_number[number] > 0)
			json_put_u64(out, syscall_name(arena, number), tally->syscalls.by_number[number]);
	if (tally->syscalls.other > 0)
		json_put_u64(out, "other", tally->syscalls.other);
	json_close_object(out);
}

static void put_denied_network(struct json_writer *out, const struct net_denials *network)
{
	if (!network->attempts.set) {
		json_put_null(out, "network");
		return;
	}
	json_open_object(out, "network");
	json_put_u64(out, "attempts", network->attempts.value);
	if (network->has_destinations) {
		json_open_array(out, "destinations");
		EACH(denial, network->destinations) {
			json_open_object(out, NULL);
			json_put_string(out, "destination", denial->destination);
			json_put_string(out, "protocol", denial->protocol);
			json_put_u64(out, "count", denial->count);
			json_close_object(out);
		}
		json_close_array(out);
	} else {
		json_put_null(out, "destinations");
	}
	json_close_object(out);
}

void report_put(struct arena *arena, struct json_writer *out, const struct report *report)
{
	const struct verdict *verdict = &report->verdict;

	json_put_u64(out, "version", REPORT_VERSION);
	json_put_string(out, "id", report->id);
	json_put_string(out, "policy", report->policy);
	json_put_string(out, "reason", reason_names[verdict->reason]);
	put_count(out, "exitCode", (struct opt_u64){ verdict->exit_code >= 0, (uint64_t)verdict->exit_code });
	json_put_string(out, "signal", signal_name(arena, verdict->signal));
	put_seconds(arena, out, "wallSeconds", report->wall_ns);
	put_seconds(arena, out, "cpuSeconds", report->usage.cpu_ns);
	put_count(out, "peakMemoryBytes", report->usage.peak_memory_bytes);
	put_count(out, "peakPids", report->usage.peak_pids);
	put_limits_hit(out, report);
	json_open_object(out, "denied");
	put_denied_syscalls(arena, out, report->tally);
	put_denied_network(out, &report->network);
	json_close_object(out);
	if (report->error)
		json_put_string(out, "error", report->error);
}

struct bytes report_text(struct arena *arena, const struct report *report)
{
	struct json_writer *out = json_writer_new(arena, JSON_INDENTED);

	json_open_object(out, NULL);
	report_put(arena, out, report);
	json_close_object(out);
	return json_writer_finish(out);
}
