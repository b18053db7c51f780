#include "runtime/plan/grants.h"

uint64_t capabilities_grant(const struct capability_sets *asked, uint64_t available,
			    struct capability_sets *granted)
{
	granted->bounding = asked->bounding & available;
	granted->permitted = asked->permitted & available;
	granted->inheritable = asked->inheritable & available;
	granted->effective = asked->effective & granted->permitted;
	granted->ambient = asked->ambient & granted->permitted & granted->inheritable;

	return (asked->bounding ^ granted->bounding) | (asked->permitted ^ granted->permitted) |
	       (asked->inheritable ^ granted->inheritable) | (asked->effective ^ granted->effective) |
	       (asked->ambient ^ granted->ambient);
}
