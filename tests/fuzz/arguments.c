/* A command line, with a newline after each word. Only parsing runs, never the command. */
#include "runtime/base/text.h"
#include "runtime/cli/command.h"
#include "runtime/cli/signal_name.h"

#include <signal.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	char *text = arena_copy(&arena, data, size);
	struct strings words = { 0 };
	struct error err = { 0 };
	struct call call;
	int signal;

	VEC_PUSH(&arena, &words, "sbx");
	while (text)
		VEC_PUSH(&arena, &words, strsep(&text, "\n"));
	if (call_parse(&arena, words.at, &call, &err) < 0) {
		if (text_empty(err.message))
			abort();
		return 0;
	}
	/* Commands index their operands on the strength of this. */
	if (call.command && !call.help && !call.version &&
	    (call.operands.len < call.command->min_operands ||
	     call.operands.len > call.command->max_operands))
		abort();
	EACH(operand, call.operands)
		if (parse_signal(*operand, &signal, &err) == 0 && (signal < 0 || signal > SIGRTMAX))
			abort();
	return 0;
}
