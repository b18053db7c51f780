# What only a virtual machine has, beyond the table. Each test boots one guest.
load ../lib/sbx
load vm

setup() {
	sbx_setup
	needs_boot
}

@test "a bundle runs on the guest's kernel, with its own settings, and the commands for a container work" {
	use_policy "$(vm_policy '.syscalls.remove = ["mkdir", "mkdirat"]')"
	config '.hostname = "inner" | .linux.sysctl["kernel.shmmni"] = "77"'
	mkdir -m 777 "$TEST_DIR/volume" "$ROOTFS/real"
	ln -s /real "$ROOTFS/link"
	config_bind "$TEST_DIR/volume" /link/volume
	config_script 'cat /proc/sys/kernel/osrelease /proc/sys/kernel/shmmni; hostname; echo aside >&2; mkdir made
		cp /bin/busybox /tmp && /tmp/busybox true; echo shared >/link/volume/file; echo mine >result
		probe connect tcp 192.0.2.1 443; head -c 70000000 /dev/zero >/dev/shm/full; rm /dev/shm/full
		(trap "echo child; exit" TERM; echo ready; while :; do sleep 0.2; done 2>/dev/null) &
		trap "wait; cat given; exit 9" TERM; wait'
	detached job sbx --policy "$POLICY" create --bundle "$BUNDLE" job
	sbx start job
	wait_for_log job ready

	run sbx exec job true
	assert_refused 'the isolation "vm" cannot run a second command'
	run sbx update --memory 100m job
	assert_refused 'the isolation "vm" cannot change the limits'
	sbx pause job
	assert_status job paused
	sbx resume job
	sbx cp job:/workspace/result "$TEST_DIR/result"
	echo given >"$TEST_DIR/given"
	sbx cp "$TEST_DIR/given" job:/workspace
	sbx kill --all job TERM
	wait_for_status job stopped

	assert_equal "$(cat "$TEST_DIR/result" "$TEST_DIR/volume/file")" $'mine\nshared'
	run cat "$TEST_DIR/job.log"
	assert_output --regexp $'^[^\n]*cloud-amd64\n77\ninner\naside\nmkdir: [^\n]*not permitted\n[^\n]*busybox: Permission denied\n.*\nready\nchild\ngiven$'
	run sbx report job
	assert_json '[.reason, .exitCode, .limitsHit, .denied.syscalls.mkdir, .denied.network.destinations[0].destination]' \
		'["exited",9,["shm"],1,"192.0.2.1:443"]'
}

@test "without root and without a cgroup, the guest still keeps the limits, and a reader that leaves ends the writer" {
	cp -r "$MICROVM" "$TEST_DIR/microvm"
	use_rootless
	use_policy "$(MICROVM=$TEST_DIR/microvm vm_policy)"
	run bash -c 'as_user sbx --policy "$0" --cgroup-manager disabled --best-effort --log /dev/null do --memory 64m \
		--ro "$FIXTURES/bin" sh -c "id -u >&2; yes; echo \$? >&2; $FIXTURES/bin/probe hog 200000000; echo \$? >&2" |
		head -n 1 >/dev/null' "$POLICY"
	assert_output --regexp $'^10001\n141\n(Killed\n)?137$'
}

@test "doctor boots a guest, and sees its protections from inside" {
	use_policy "$(vm_policy '.extends = "sandbox"')"
	run sbx --policy "$POLICY" doctor
	assert_line --regexp '^ok +vm +--isolation vm works$'
}

@test "under the policy writable, root in the guest changes a copy of the root" {
	use_policy "$(vm_policy '.extends = "writable" | .isolation = "vm" | .disk = "64m"')"
	run sbx --policy "$POLICY" 'do' --rootfs "$ROOTFS" sh -c 'id -u; echo new >/bin/file; chown 7:8 /bin/file; stat -c %u:%g /bin/file'
	assert_lines 0 7:8
	[[ ! -e $ROOTFS/bin/file ]]
}
