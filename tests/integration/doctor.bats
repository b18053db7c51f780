load ../lib/sbx

# assert_check NAME STATUS: in $output, which is that of `sbx doctor --json`.
assert_check() {
	assert_json ".checks[] | select(.name == \"$1\").status" "$2"
}

# assert_fix NAME TEXT
assert_fix() {
	assert_json ".checks[] | select(.name == \"$1\").fix | contains(\"$2\")" true
}

assert_each_miss_has_a_fix() {
	assert_json 'all(.checks[]; (.status == "ok") == (.fix == null))' true
}

# bats test_tags=guest
@test "on a sound host every protection is verified from inside" {
	local check
	run sbx doctor --json
	assert_success
	assert_json .ok true
	for check in kernel policy cgroups seccomp-listener sandbox user capabilities no-new-privs root workspace masks \
		syscalls network init pids memory deadline; do
		assert_check $check ok
	done
	assert_each_miss_has_a_fix
}

@test "a protection that the policy turns off is seen to be off" {
	local check
	use_policy '{"syscalls": {"filter": false}, "init": false}'
	run sbx --policy "$POLICY" doctor --json
	assert_success
	for check in syscalls init; do assert_check $check warning; done
	assert_check masks ok
}

@test "a policy that cannot be read fails, with its line and a fix" {
	use_policy '{"timout": 1}'
	run -1 sbx --policy "$POLICY" doctor
	assert_line --regexp '^failed +policy +.*line 1: timout'
	assert_line --regexp '^ +fix: .*sbx policy check'
	run -2 sbx doctor --jsno
}

@test "a user with no cgroup is told how to get one, and best effort does not pass for safe" {
	use_rootless
	run -1 as_user sbx doctor --json
	assert_check cgroups failed
	assert_check sandbox failed
	assert_each_miss_has_a_fix
	run -1 as_user sbx --best-effort doctor --json
	assert_check user ok
	assert_check memory failed
	assert_output --partial 'a memory hog passes the limit'
	assert_check pids ok # by RLIMIT_NPROC
}

# bats test_tags=guest
@test "a user with a delegated cgroup passes" {
	requires cgroup-v2
	use_rootless
	delegate_cgroup
	run as_user sbx doctor
	assert_success
	assert_line --regexp '^ok +memory'
}

@test "an installed engine is checked for registration" {
	requires command:dockerd path:/etc/docker
	mount -t tmpfs tmpfs /etc/docker
	defer umount /etc/docker
	run sbx doctor --json
	assert_json '.checks[] | select(.name == "docker") | [.status, .fix]' '["warning","sbx register docker"]'
	sbx register docker
	run sbx doctor --json
	assert_check docker ok
}

@test "a seccomp listener that is already taken is a warning that names WSL2's setting" {
	requires command:python3
	run python3 - "$SBX" --root "$STATE" doctor --json <<-'END'
		import ctypes, platform, struct, subprocess, sys
		allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
		seccomp, set_mode_filter, new_listener = {"x86_64": 317, "aarch64": 277}[platform.machine()], 1, 8
		program = struct.pack("HP", 1, ctypes.addressof(allow))
		assert ctypes.CDLL(None).syscall(seccomp, set_mode_filter, new_listener, program) >= 0
		subprocess.run(sys.argv[1:])
	END
	assert_check seccomp-listener warning
	assert_fix seccomp-listener networkingMode
}

@test "where AppArmor restricts user namespaces, the fix is sbx's own profile" {
	local kernel=$TEST_DIR/kernel
	mkdir -p "$kernel/random" "$TEST_DIR"/{written,work}
	cp /proc/sys/kernel/random/boot_id "$kernel/random"
	echo 1 >"$kernel/apparmor_restrict_unprivileged_userns"
	mount --bind "$kernel" /proc/sys/kernel
	defer umount /proc/sys/kernel
	mount -t overlay -o "lowerdir=/etc,upperdir=$TEST_DIR/written,workdir=$TEST_DIR/work" overlay /etc
	defer umount -l /etc
	rm -f /etc/apparmor.d/sbx-userns
	run sbx doctor --json
	assert_check user-namespaces warning
	assert_fix user-namespaces 'apparmor_parser -r /etc/apparmor.d/sbx-userns'
	refute_output --partial 'sysctl -w'
	install -D -t /etc/apparmor.d "$SOURCE/contrib/apparmor/sbx-userns"
	run sbx doctor --json
	assert_check user-namespaces ok
}

@test "a hierarchy that is read-only is found, although root may write anywhere" {
	requires cgroup-v1:memory
	# shellcheck disable=SC2016 # the inner shell expands it
	run -1 unshare --mount sh -c 'mount -o remount,bind,ro /sys/fs/cgroup/memory && "$SBX" doctor --json'
	assert_check cgroups failed
	assert_output --partial '/sys/fs/cgroup/memory: read-only file system'
}

@test "a start on a read-only hierarchy points to doctor" {
	requires cgroup-v1:memory
	# shellcheck disable=SC2016 # the inner shell expands it
	run -125 unshare --mount sh -c 'mount -o remount,bind,ro /sys/fs/cgroup/memory && "$SBX" --root "$STATE" do true'
	assert_output --regexp '/sys/fs/cgroup/memory/.*sbx doctor.*read-only file system'
}

@test "root in a container with no cgroups to divide is told what the container needs" {
	# shellcheck disable=SC2016 # the inner shell expands it
	run -1 "$SOURCE/tests/enclose" --cgroup-v2 sh -c 'mount -o remount,bind,ro /sys/fs/cgroup && "$SBX" doctor --json'
	assert_check cgroups failed
	assert_fix cgroups --privileged
}
