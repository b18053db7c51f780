#!/usr/bin/env bats
# A hostile root file system reaches nothing of the host's, and fakes nothing of the kernel's.

load ../lib/sbx
load ../lib/mountinfo

setup() {
	sbx_setup
	share_test_dir
	make_canary
	MOUNTS_BEFORE=$(</proc/self/mountinfo)
}

assert_host_unchanged() {
	assert_canary_unchanged
	assert_equal "$(</proc/self/mountinfo)" "$MOUNTS_BEFORE"
}

# plant PATH TARGET: makes PATH in the root a link.
plant() {
	rm -rf "${ROOTFS:?}$1"
	ln -s "$2" "$ROOTFS$1"
}

# bats test_tags=guest
@test "links in the root that name a host directory lead to a directory of the root" {
	echo bound >file
	config_bind file /etc/hosts
	config_mount /parent/new tmpfs
	config_mount /seed tmpfs tmpcopyup
	config '.process.cwd = "/cwd/new" | .linux.devices = [{path: "/nodes/zero", type: "c", major: 1, minor: 5}]'
	for prefix in "$CANARY" ../../canary; do
		for name in dev etc parent cwd nodes; do plant "/$name" "$prefix/dir/$name"; done
		plant /seed "$prefix/seed"
		run_oci 'cat /etc/hosts; ls /seed; test -c /dev/null -a -c /nodes/zero -a -d /parent/new'
		assert_lines bound
		assert_host_unchanged
	done
}

@test "with no tmpfs on a linked /dev, its nodes, links and console stay in the root" {
	config '.mounts |= map(select(.destination != "/dev")) | .process.terminal = true'
	config_script 'echo /dev/c* /dev/n*'
	plant /dev "$CANARY/dir"
	run probe pty -- sbx-oci run test
	assert_output --partial '/dev/console /dev/null'
	assert_host_unchanged
}

@test "tmpcopyup copies a link, not the host file that it names" {
	mkdir "$ROOTFS/seed"
	plant /seed/file "$CANARY/file"
	plant /seed/dir "$CANARY"
	chown -h 7:7 "$ROOTFS"/seed/*
	config_mount /seed tmpfs tmpcopyup
	run_oci 'stat -c %F /seed/*'
	assert_lines 'symbolic link' 'symbolic link'
	assert_host_unchanged
}

@test "a magic link is not followed to the host's root" {
	plant /data "/proc/self/root$CANARY/dir"
	config_mount /data/new tmpfs
	run_oci true
	assert_refused 'mounts[7]' 'too many levels of symbolic links'
	assert_host_unchanged
}

@test "masks are the host's null device, whatever the root has for /dev/null" {
	echo planted >file
	echo secret >"$ROOTFS/secret"
	config_bind file /dev/null
	config '.linux.maskedPaths = ["/secret"]'
	run_oci 'stat -c "%F %t:%T" /secret; probe syscall fchmodat 0 /secret 438; true'
	assert_lines 'character special file 1:3' EROFS
}

@test "a file or a link in place of /dev/null fails create" {
	config '.mounts |= map(select(.destination != "/dev"))'
	mkdir -p "$ROOTFS/dev"
	echo planted >"$ROOTFS/dev/null"
	run_oci true
	assert_refused '/dev/null: a file that is not this device'
	plant /dev/null "$CANARY/file"
	run_oci true
	assert_refused '/dev/null: a file that is not this device'
	assert_host_unchanged
}

@test "the console is the pty that the process got" {
	config '.process.terminal = true'
	config_script 'test /dev/console -ef /proc/self/fd/0 && stat -c "console %t:%T" /dev/console'
	run probe pty -- sbx-oci run test
	assert_output --partial 'console 88:0'
}

@test "a terminal comes only from a devpts" {
	config '.process.terminal = true | .mounts |= map(select(.destination | startswith("/dev") | not))'
	mkdir -p "$ROOTFS/dev/pts"
	echo planted >"$ROOTFS/dev/pts/ptmx"
	run probe pty -- sbx-oci run test
	assert_refused 'a devpts must be mounted on /dev/pts'
}

@test "a link in place of /proc or /sys fails create" {
	for name in proc sys; do
		plant /$name "$CANARY/dir"
		run_oci true
		assert_refused "/$name must be a real directory"
		rm "$ROOTFS/$name"
	done
	assert_host_unchanged
}

@test "nothing is mounted over /proc or inside it, by name or through a link" {
	refused() {
		config ".mounts[7] = $1"
		run_oci true
		assert_refused 'mounts[7]' "$2"
	}
	plant /inside /proc/sys/kernel
	plant /over /proc
	plant /top /
	refused '{destination: "/proc", type: "tmpfs"}' 'only a procfs'
	refused '{destination: "/over", type: "tmpfs"}' 'only a procfs'
	refused '{destination: "/proc", type: "bind", source: "."}' 'only a procfs'
	refused '{destination: "/proc", type: "bind", source: "/proc/sys"}' 'only a procfs'
	refused '{destination: "/proc/self/attr", type: "tmpfs"}' 'inside /proc'
	refused '{destination: "/inside", type: "tmpfs"}' 'inside /proc'
	refused '{destination: "/top", type: "tmpfs"}' 'link to the root'

	echo replaced >file
	config '.mounts[7] = {destination: "/proc/meminfo", type: "bind", source: "file"}'
	run_oci 'cat /proc/meminfo'
	assert_lines replaced
}

@test "a sysctl reaches the kernel, not the file that the root has in its place" {
	mkdir -p "$ROOTFS/proc/sys/net/ipv4"
	echo planted >"$ROOTFS/proc/sys/net/ipv4/ip_default_ttl"
	config '.mounts[0].destination = "/real" | .linux.sysctl["net.ipv4.ip_default_ttl"] = "77"'
	run_oci 'cat /real/sys/net/ipv4/ip_default_ttl /proc/sys/net/ipv4/ip_default_ttl'
	assert_lines 77 planted
}

assert_read_only_holds() {
	local base
	mkdir -p data
	config_bind data /data ro
	base=$(<config.json)
	for edit in . '.linux.namespaces += [{type: "cgroup"}]' '.linux.namespaces -= [{type: "network"}]'; do
		jq "$edit" <<<"$base" >config.json
		run_mountinfo
		for path in / /data /sys /sys/fs/cgroup /proc/sys; do assert_mount_has $path options ro; done
		assert_equal "$(awk '$5 ~ "^/sys" && $6 !~ "^ro"' <<<"$output")" ''
	done
}

@test "what is asked to be read-only is, and all of /sys: as root" {
	assert_read_only_holds
}

@test "what is asked to be read-only is, and all of /sys: in a user namespace" {
	config_userns
	assert_read_only_holds
}

# bats test_tags=guest
@test "what is asked to be read-only is, and all of /sys: rootless" {
	use_rootless
	assert_read_only_holds
}

assert_no_mount_leaks() {
	mkdir -p data/sub
	config_bind data /data
	config_mount /data/sub tmpfs
	for propagation in rprivate rslave rshared; do
		config ".linux.rootfsPropagation = \"$propagation\""
		"$@"
		assert_host_unchanged
		sbx-oci delete --force test
		assert_host_unchanged
	done
}

# bats test_tags=guest
@test "no mount leaks to a host whose mounts are shared" {
	assert_no_mount_leaks start_oci test
}

@test "no mount leaks with --no-pivot" {
	assert_no_mount_leaks start_oci test --no-pivot
}

@test "no mount leaks from the sources that the parent opens for a user namespace" {
	config_userns
	assert_no_mount_leaks start_oci test
}

@test "the sandbox policy demands its own mount namespace and a pivot" {
	config_script 'echo started'
	run sbx run --no-pivot test
	assert_refused no-pivot
	config 'del(.linux.namespaces[] | select(.type == "mount"))'
	run_sandbox
	assert_refused 'mount namespace'
	assert_host_unchanged
}
