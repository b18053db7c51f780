/* Signals as people and engines name them. */
#pragma once

#include "runtime/base/error.h"

/* A number from 0 up, or a name in either case, with or without SIG: "9", "term", "SIGRTMIN+3". */
MUST_CHECK int parse_signal(const char *text, int *signal, struct error *err);
