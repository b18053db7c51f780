# The calls that CRI-O 1.34 makes, through conmon and directly, under both policies.
load ../lib/sbx

setup() {
	sbx_setup
	requires command:conmon
	mkdir "$TEST_DIR"/{exits,sockets}
	config '.annotations = {"io.kubernetes.cri-o.ContainerType": "container", "io.container.manager": "cri-o"}'
}

# runtime ARG...: a direct call, which has no PATH and whose stderr is mixed into the result.
runtime() {
	env -i CRI_O_EXTERNAL=1 "$RUNTIME" --root "$STATE" "$@" 2>&1
}

# monitor ID OPTION...: sets $output to conmon's answer.
monitor() {
	: >"$TEST_DIR/answer"
	env -i _OCI_SYNCPIPE=4 "$(command -v conmon)" -c "$1" -n "k8s_$1" -r "$RUNTIME" --runtime-arg "--root=$STATE" \
		--socket-dir-path "$TEST_DIR/sockets" --log-level info "${@:2}" \
		4>"$TEST_DIR/answer" 3>&- </dev/null &>"$TEST_DIR/conmon.log" || true
	wait_for_text "$TEST_DIR/answer" '}'
	output=$(<"$TEST_DIR/answer")
}

# create ID [OPTION...]
create() {
	monitor "$1" -b "$BUNDLE" -u "$1" -l "$TEST_DIR/$1.log" -p "$TEST_DIR/$1.pid" -P "$TEST_DIR/$1.conmon" \
		--exit-dir "$TEST_DIR/exits" --persist-dir "$TEST_DIR" "${@:2}"
}

create_and_start() {
	create "$@"
	assert_json '.pid > 0' true
	run runtime start "$1"
	assert_lines
}

# write_process SCRIPT [JQ_FILTER]: CRI-O copies the container's process and changes the command.
write_process() {
	jq --arg script "$1" ".process | .args = [\"sh\", \"-c\", \$script] | ${2:-.}" config.json >"$TEST_DIR/process"
}

# exec_sync ID SCRIPT [OPTION...]: as for a probe.
exec_sync() {
	write_process "$2"
	monitor "$1" -e --sync -p "$TEST_DIR/exec.pid" -l "$TEST_DIR/exec.log" --exec-process-spec "$TEST_DIR/process" \
		"${@:3}"
}

# assert_exit ID CODE: and deletes the container, which CRI-O may do twice.
assert_exit() {
	eventually test -s "$TEST_DIR/exits/$1"
	assert_equal "$(<"$TEST_DIR/exits/$1")" "$2"
	assert_json .status stopped "$(runtime state "$1")"
	runtime delete --force "$1"
	runtime delete --force "$1"
}

# under_both FUNCTION: calls it with a container's ID and the user that its root becomes.
under_both() {
	RUNTIME=$SBX_OCI "$1" plain 0
	RUNTIME=$SBX "$1" confined 10001
}

run_to_end() {
	config_script 'id -u; echo oops >/dev/stderr; exit 3'
	create "$1"
	assert_json '[.status, .pid]' "[\"created\",$(jq .pid <<<"$output")]" "$(runtime state "$1")"
	runtime start "$1"
	assert_exit "$1" 3
	assert_equal "$(cut -d ' ' -f 2- "$TEST_DIR/$1.log" | sort)" "stderr F oops"$'\n'"stdout F $2"
}

@test "conmon gets a container's pid, both streams and its exit code" {
	under_both run_to_end
}

fail_to_create() {
	config_args no-such-program
	create "$1"
	assert_json '[.pid, (.message | contains("no-such-program"))]' '[-1,true]'
	runtime delete --force "$1"
}

@test "the reason for a failed create reaches conmon's answer" {
	under_both fail_to_create
}

use_terminal() {
	config '.process.terminal = true'
	config_script tty
	create_and_start "$1" -t
	assert_exit "$1" 0
	wait_for_log "$1" /dev/pts/0
}

@test "conmon gets a container's terminal" {
	under_both use_terminal
}

stop_in_two_steps() {
	config_script 'trap "echo asked" TERM; echo ready; while :; do sleep 1 & wait; done'
	create_and_start "$1"
	wait_for_log "$1" ready
	runtime update --resources - "$1" <<<'{"memory": {"limit": 67108864, "swap": 67108864}, "cpu": {"shares": 2}}'
	runtime pause "$1"
	assert_json .status paused "$(runtime state "$1")"
	runtime resume "$1"
	runtime kill "$1" 15
	wait_for_log "$1" asked
	runtime kill "$1" KILL
	assert_exit "$1" 137
	run runtime state "$1"
	assert_refused 'does not exist'
}

@test "a container is updated, paused, asked to stop and then killed" {
	under_both stop_in_two_steps
}

run_commands() {
	create_and_start "$1"
	exec_sync "$1" 'id -u; exit 4'
	assert_json .exit_code 4
	wait_for_text "$TEST_DIR/exec.log" "stdout F $2"

	exec_sync "$1" 'sleep 3601; :' -T 1
	assert_json '[.exit_code, .message]' '[-1,"command timed out"]'
	eventually eval "! pgrep -xf 'sleep 3601'"

	# kubectl exec does without conmon, and with a terminal it gives no console socket.
	write_process 'cat; exit 5'
	run runtime exec --process "$TEST_DIR/process" "$1" <<<input
	assert_failure 5
	assert_output input
	write_process 'stty size; exit 6' '.terminal = true'
	run probe pty -- "$RUNTIME" --root "$STATE" exec --process "$TEST_DIR/process" "$1"
	assert_failure 6
	assert_output --partial '24 80'
}

@test "probes run through conmon and can time out, and kubectl exec runs in the foreground" {
	under_both run_commands
}

share_namespaces() {
	local type
	for type in net ipc uts; do
		touch "$TEST_DIR/$1.$type"
		unshare "--$type=$TEST_DIR/$1.$type" true
		defer umount "$TEST_DIR/$1.$type"
	done
	config --arg pod "$TEST_DIR/$1" 'del(.hostname) | .linux.namespaces = [{type: "pid"}, {type: "mount"},
		{type: "network", path: "\($pod).net"}, {type: "ipc", path: "\($pod).ipc"}, {type: "uts", path: "\($pod).uts"}]'
	config_script 'readlink /proc/self/ns/ipc'
	create_and_start "$1"
	assert_exit "$1" 0
	wait_for_log "$1" "ipc:[$(stat -c %i "$TEST_DIR/$1.ipc")]"
}

@test "a container joins namespaces that are pinned to files, with no pause container" {
	under_both share_namespaces
}

@test "what CRI-O asks at start-up has clean answers" {
	RUNTIME=$SBX
	run runtime features
	assert_json '[.ociVersionMin != null, .ociVersionMax != null, (.mountOptions | index("rro") != null)]' \
		'[true,true,true]'
	run runtime checkpoint --help
	assert_failure
}
