#!/usr/bin/env bats
# The images that the other Docker tests use.

load ../lib/sbx
load ../lib/docker

@test "docker runs the probe in the busybox image" {
	run docker run --rm --runtime=sbx-oci busybox probe syscall getpid
	assert_lines ok
}

@test "docker finds every tool in the tools image" {
	run docker run --rm --runtime=sbx-oci tools bash -ec '
		for tool in python3 pytest node gcc git; do $tool --version >/dev/null; done; id -un 10001'
	assert_lines sandbox
}
