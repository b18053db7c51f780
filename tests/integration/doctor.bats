load ../lib/sbx

# assert_check NAME STATUS: in $output, which is that of `sbx doctor --json`.
assert_check() {
	assert_json ".checks[] | select(.name == \"$1\").status" "$2"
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
	for check in kernel policy cgroups sandbox user capabilities no-new-privs root workspace masks syscalls network init \
		pids memory deadline; do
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
	assert_check pids failed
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
