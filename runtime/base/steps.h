/* Set-up is tables of named steps, so that its order can be read, timed and made to fail in one place. */
#pragma once

#include "runtime/base/error.h"

/* The type of a table whose steps work on one kind of state. */
#define STEPS(state)                                                                                         \
	const struct {                                                                                       \
		const char *name;                                                                            \
		int (*run)(__typeof__(state) *, struct error *);                                             \
	}

/* Runs a table up to its first failure, which then bears the step's name. The names are only for people. */
#define STEPS_RUN(table, state, err)                                                                         \
	({                                                                                                   \
		int result_ = 0;                                                                             \
		for (size_t i_ = 0; result_ == 0 && i_ < ARRAY_LEN(table); i_++) {                           \
			int slot_ = step_begin((table)[i_].name, err);                                       \
			result_ = slot_ < 0 || (table)[i_].run(state, err) < 0 ? -1 : 0;                     \
			step_end(slot_, (table)[i_].name, result_ < 0 ? (err) : NULL);                       \
		}                                                                                            \
		result_;                                                                                     \
	})

/* Fails only in the tests' copy of sbx. */
int step_begin(const char *name, struct error *err);
void step_end(int slot, const char *name, struct error *failure);

/* For --debug: times every step from now on, in child processes too, and later logs them. */
void steps_trace(void);
void steps_log(void);
