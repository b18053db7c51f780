# sbx exec: the process that its flags or its file describe, and nothing more.
load ../lib/sbx

# status_of FIELD... -- OPTION...: prints those fields of /proc/self/status for an exec with these options.
status_of() {
	local fields=()
	while [[ $1 != -- ]]; do fields+=(-e "^$1:") && shift; done
	sbx-oci exec "${@:2}" test grep "${fields[@]}" /proc/self/status | tr -s '\t ' ' ' | sed 's/ $//'
}

# bats test_tags=guest
@test "exec joins the namespaces and cgroups, and passes the streams and the exit status" {
	start_oci test
	run sbx-oci exec test sh -c 'for name in cgroup ipc mnt net pid user uts; do
		[ "$(readlink /proc/1/ns/$name)" = "$(readlink /proc/self/ns/$name)" ] || echo $name; done
		cmp /proc/1/cgroup /proc/self/cgroup'
	assert_lines
	run -7 --separate-stderr sbx-oci exec test sh -c 'cat; echo err >&2; exit 7' <<<in
	assert_output in
	assert_equal "$stderr" err
	run -137 sbx-oci exec test sh -c 'kill -9 $$'
}

@test "the process starts from the container's own, which --cwd and --env change" {
	config '.process += {cwd: "/tmp", user: {uid: 5, gid: 6, additionalGids: [7]}} | .process.env += ["A=1", "B=2"]'
	start_oci test
	run sbx-oci exec test sh -c 'echo $PWD $A $B $(id -u) $(id -G) $(ulimit -n)'
	assert_lines '/tmp 1 2 5 6 7 1024'
	run sbx-oci exec --cwd /etc -e B=x --env 'C=y, z' test sh -c 'echo $PWD; tr "\0" "\n" </proc/$$/environ | grep "^[ABC]=" | sort'
	assert_lines /etc A=1 B=x 'C=y, z'
}

@test "--user and --additional-gids give exactly those IDs" {
	config '.process.user = {uid: 5, gid: 6}'
	start_oci test
	run status_of Uid Gid -- -u 1
	assert_lines 'Uid: 1 1 1 1' 'Gid: 6 6 6 6'
	run status_of Uid Gid -- -u 0
	assert_lines 'Uid: 0 0 0 0' 'Gid: 6 6 6 6'
	run status_of Uid Gid Groups -- --user 1:2 -g 30 --additional-gids 40
	assert_lines 'Uid: 1 1 1 1' 'Gid: 2 2 2 2' 'Groups: 30 40'
}

@test "a user that is not plain numbers runs nothing" {
	local user
	start_oci test
	for user in -1 1x '' root 1: :1 ' 1' 4294967295 4294967296; do
		run sbx-oci exec -u "$user" test echo ran
		assert_refused --user
		refute_line ran
	done
}

@test "--cap adds to the capabilities but not to the inheritable ones, and --no-new-privs goes both ways" {
	start_oci test
	run status_of CapInh CapEff CapBnd CapAmb NoNewPrivs -- --cap CAP_CHOWN -c CAP_FOWNER
	assert_lines 'CapInh: 0000000000000000' 'CapEff: 0000000020000429' 'CapBnd: 0000000020000429' \
		'CapAmb: 0000000000000000' 'NoNewPrivs: 1'
	run status_of NoNewPrivs -- --no-new-privs=false
	assert_lines 'NoNewPrivs: 0'
}

@test "--process describes the whole process, from a file or a pipe" {
	local process='{args: ["sh", "-c", "echo $A $PWD $(id -u) $(grep CapBnd /proc/self/status); probe fds"],
		env: ["PATH=/bin", "A=file"], cwd: "/etc", user: {uid: 3, gid: 3}, capabilities: {}}'
	start_oci test
	jq -n "$process" >"$TEST_DIR/process.json"
	run sbx-oci exec --process "$TEST_DIR/process.json" test
	assert_lines 'file /etc 3 CapBnd: 0000000000000000' 0 1 2
	run sbx-oci exec -p <(jq -n "$process") test
	assert_lines 'file /etc 3 CapBnd: 0000000000000000' 0 1 2
}

@test "a wrong request fails with 255 and its cause" {
	start_oci test
	run -255 sbx-oci exec absent true
	assert_output --partial 'container does not exist'
	run -255 sbx-oci exec test
	assert_output --partial 'process args cannot be empty'
	run -255 sbx-oci exec --pid-file "$TEST_DIR/pid" test absent
	assert_output --partial 'exec: "absent": executable file not found in $PATH'
	assert [ ! -e "$TEST_DIR/pid" ]
	run -255 sbx-oci exec --cwd /absent test true
	assert_output --regexp '/absent.*no such file or directory'
	echo '{"args": ["true"], "cwd": "/", "user": {"uid": "0", "gid": 0}}' >"$TEST_DIR/process.json"
	run -255 sbx-oci exec -p "$TEST_DIR/process.json" test
	assert_output --partial 'process.json: user.uid: expected a number'
	run -255 sbx-oci exec -p "$TEST_DIR/process.json" test true
	assert_output --partial 'not both'
}

@test "exec enters a created container, and not a stopped one" {
	create_oci test
	run sbx-oci exec test echo ran
	assert_lines ran
	sbx-oci kill test KILL
	wait_for_status test stopped
	run -255 sbx-oci exec test true
	assert_output --partial 'cannot exec in a stopped container'
}

@test "the words after the ID are the program's, with or without --" {
	start_oci test
	run sbx-oci exec test printf '%s\n' --help -d --
	assert_lines --help -d --
	run sbx-oci exec test -- echo ran
	assert_lines ran
}

@test "--detach returns at once, and the pid file and the pidfd name the process" {
	start_oci test
	background probe pidfd "$TEST_DIR/socket" >"$TEST_DIR/received"
	eventually test -S "$TEST_DIR/socket"
	detached exec sbx-oci exec --detach --pid-file "$TEST_DIR/pid" --pidfd-socket "$TEST_DIR/socket" test sleep 3601
	wait $!
	assert_equal "$(<"$TEST_DIR/received")" "$(<"$TEST_DIR/pid")"
	eventually grep -q 3601 "/proc/$(<"$TEST_DIR/pid")/cmdline"
}

@test "a foreground exec forwards signals" {
	start_oci test
	background sbx-oci exec test probe signals >"$TEST_DIR/exec.log"
	wait_for_log exec ready
	kill -TERM $!
	wait_for_log exec 15
	assert_status test running
}

@test "--preserve-fds passes on that many descriptors, and no stray one" {
	start_oci test
	run bash -c 'sbx-oci exec --preserve-fds 1 test sh -c "cat <&3; probe fds" 3<<<three 4</'
	assert_lines three 0 1 2 3
}

# bats test_tags=guest
@test "a paused container is entered only with --ignore-paused" {
	start_oci test
	sbx-oci pause test
	run -255 sbx-oci exec test true
	assert_output --partial 'cannot exec in a paused container'
	background sbx-oci exec --ignore-paused test echo ran >"$TEST_DIR/exec.log"
	sbx-oci resume test
	wait_for_log exec ran
}

# bats test_tags=guest
@test "--cgroup joins a cgroup below the container's, and no other" {
	local controller=''
	! host_has cgroup-v1 || controller=pids:
	start_oci test
	mkdir "$(cgroup_of test pids)/below"
	run sbx-oci exec --cgroup "${controller}below" test cat /proc/self/cgroup
	assert_line --regexp "^[0-9]+:${controller:-:}.*/below\$"
	run -255 sbx-oci exec --cgroup "${controller}absent" test true
	run -255 sbx-oci exec --cgroup "$controller.." test true
}

@test "the policy of create binds exec, whichever name calls it" {
	start_sandbox test
	run status_of Uid CapBnd NoNewPrivs Seccomp -- -u 0 --no-new-privs=false
	assert_lines 'Uid: 10001 10001 10001 10001' 'CapBnd: 0000000000000000' 'NoNewPrivs: 1' 'Seccomp: 2'
	run -255 sbx-oci exec --cap CAP_SYS_ADMIN test true
	assert_output --partial CAP_SYS_ADMIN
}
