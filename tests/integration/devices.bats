#!/usr/bin/env bats
# What is in /dev. The cgroup's device filter has tests of its own.

load ../lib/sbx
load ../lib/mountinfo

LIST='cd /dev; stat -c "%n %t:%T %a" null zero full random urandom tty; for link in fd stdin stdout stderr ptmx; do readlink $link; done
	echo >null && head -c 2 zero | wc -c && exec 3<>ptmx && echo pts/*'

assert_standard_devices() {
	assert_lines 'null 1:3 666' 'zero 1:5 666' 'full 1:7 666' 'random 1:8 666' 'urandom 1:9 666' 'tty 5:0 666' \
		/proc/self/fd /proc/self/fd/{0,1,2} pts/ptmx 2 'pts/0 pts/ptmx'
}

# bats test_tags=guest
@test "every container has the standard devices and links, and can use them" {
	run_oci "$LIST"
	assert_standard_devices
}

# bats test_tags=guest
@test "a user namespace gets them as binds" {
	config_userns
	run_oci "$LIST"
	assert_standard_devices
}

@test "a root with no tmpfs on /dev gets them too, run after run" {
	config 'del(.mounts[] | select(.destination == "/dev"))'
	for _ in 1 2; do
		run_oci "$LIST"
		assert_standard_devices
	done
	rm -r "${ROOTFS:?}/dev"
	use_rootless
	for _ in 1 2; do
		run_oci "$LIST"
		assert_standard_devices
	done
}

@test "a listed device has its type, number, mode and owner, and may lie anywhere" {
	config '.linux.devices = [
		{path: "/dev/char", type: "c", major: 1, minor: 5, fileMode: 416, uid: 7, gid: 8},
		{path: "/dev/raw", type: "u", major: 300, minor: 70000},
		{path: "/dev/deep/block", type: "b", major: 7, minor: 200, fileMode: 0, gid: 6},
		{path: "/opt/fifo", type: "p", fileMode: 384},
		{path: "/dev/random", type: "c", major: 1, minor: 9}]'
	run_oci 'stat -c "%A %t:%T %u:%g" /dev/char /dev/raw /dev/deep/block /opt/fifo /dev/random'
	assert_lines 'crw-r----- 1:5 7:8' 'crw-rw-rw- 12c:11170 0:0' 'b--------- 7:c8 0:6' 'prw------- 0:0 0:0' 'crw-rw-rw- 1:9 0:0'
}

@test "a user namespace can have only a device that the host has" {
	config_userns
	config '.linux.devices = [{path: "/dev/zero", type: "c", major: 300, minor: 1}]'
	run_oci true
	assert_refused 'linux.devices: /dev/zero' 'is not device 300:1'
}

@test "another file at a device's path is an error, and stays as it is" {
	config '.linux.devices = [{path: "/node", type: "c", major: 1, minor: 5}]'
	for make in 'touch node' 'mkdir node' 'mknod node c 1 3' 'mknod node b 1 5' 'ln -s dev/zero node'; do
		(cd "$ROOTFS" && $make)
		before=$(stat -c "%i %f %z" "$ROOTFS/node")
		run_oci true
		assert_refused 'linux.devices: /node: a file that is not this device is already there'
		assert_equal "$(stat -c "%i %f %z" "$ROOTFS/node")" "$before"
		rm -r "$ROOTFS/node"
	done
}

@test "a read-only /dev is sealed after its nodes, mounts and console are made" {
	config '(.mounts[] | select(.destination == "/dev")).options += ["ro"] | .process.terminal = true'
	config_script 'test -c /dev/console && echo >/dev/null && touch /dev/shm/a && probe syscall mkdirat 0 /dev/new'
	run probe pty -- sbx-oci run test
	assert_output --partial EROFS
}

@test "a bound /dev is left as it is, and a bind may replace a standard device" {
	make_canary
	config_bind /dev/zero /dev/full
	run_oci 'stat -c %t:%T /dev/full'
	assert_lines 1:5

	config '.mounts |= [.[0]]'
	config_bind "$CANARY" /dev
	run_oci 'echo /dev/*'
	assert_lines '/dev/dir /dev/file'
	assert_canary_unchanged
}
