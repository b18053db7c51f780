/* The few system calls that sbx itself makes between loading a filter and execve. */
#pragma once

#include "runtime/init/order.h"

/* Refuses an order whose filter would stop one of them, and names it. Sets may_send. */
MUST_CHECK int last_calls_check(struct order *order, struct error *err);
