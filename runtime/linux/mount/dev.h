/* Device nodes: made where the kernel allows it, and bound from the host in a user namespace. */
#pragma once

#include "runtime/spec/spec.h"

/* Anything else that is already at the device's path is an error. */
MUST_CHECK int dev_make(struct arena *arena, int root, const struct device_spec *device, struct error *err);

/* Before the change of root: the host's node, as an O_PATH descriptor that is checked to be the device. */
MUST_CHECK int dev_open_on_host(struct arena *arena, const struct device_spec *device, struct error *err);
