# Running containers from the test's bundle. `sbx`, `sbx-oci` and `sbx-networked` are on PATH, with --root set.

# run_oci [SCRIPT], run_sandbox [SCRIPT]: runs the bundle to its end as container "test", under bats's `run`.
run_oci() {
	run_bundle sbx-oci "$@"
}

run_sandbox() {
	run_bundle sbx "$@"
}

run_bundle() {
	(($# == 1)) || config_script "$2"
	run "${AS_OWNER[@]}" "$1" run --bundle "$BUNDLE" test
}

# detached ID COMMAND...: runs a command that leaves a container behind. That would hold the pipe of bats's `run`
# open, so the output of both goes to $TEST_DIR/ID.log, and is shown if COMMAND fails.
detached() {
	local log=$TEST_DIR/$1.log status=0
	shift
	"$@" </dev/null >>"$log" 2>&1 3>&- || status=$?
	((status == 0)) || cat "$log" >&2
	return $status
}

# create_oci ID [OPTION...], create_sandbox ID [OPTION...]: creates a container.
create_oci() {
	detached "$1" "${AS_OWNER[@]}" sbx-oci create --bundle "$BUNDLE" "${@:2}" "$1"
}

create_sandbox() {
	detached "$1" "${AS_OWNER[@]}" sbx create --bundle "$BUNDLE" "${@:2}" "$1"
}

# start_oci ID [OPTION...], start_sandbox ID [OPTION...]: creates and starts one. The default program sleeps.
start_oci() {
	create_oci "$@" && "${AS_OWNER[@]}" sbx-oci start "$1"
}

start_sandbox() {
	create_sandbox "$@" && "${AS_OWNER[@]}" sbx start "$1"
}

# state_of ID FIELD: prints a field of the container's state, such as status or pid.
state_of() {
	"${AS_OWNER[@]}" sbx-oci state "$1" | jq -er ".$2"
}

# assert_status ID STATUS
assert_status() {
	assert_equal "$(state_of "$1" status)" "$2"
}

# wait_for_status ID STATUS
wait_for_status() {
	eventually assert_status "$@"
}

# assert_processes ID COUNT
assert_processes() {
	assert_equal "$("${AS_OWNER[@]}" sbx-oci ps --format json "$1" | jq length)" "$2"
}

# wait_for_log ID TEXT: waits until a detached container has printed TEXT.
wait_for_log() {
	wait_for_text "$TEST_DIR/$1.log" "$2"
}

# cgroup_of ID [CONTROLLER]: prints the directory of the container's cgroup in the v1 hierarchy that has
# CONTROLLER, or else in the v2 hierarchy.
cgroup_of() {
	local pid controllers path top=/sys/fs/cgroup
	pid=$(state_of "$1" pid) || return
	while IFS=: read -r _ controllers path; do
		if [[ -n ${2:-} && ,$controllers, == *,$2,* ]]; then
			echo "$top/$2$path"
			return
		fi
	done <"/proc/$pid/cgroup"
	[[ -e $top/cgroup.procs ]] || top+=/unified
	echo "$top$(sed -n 's/^0:://p' "/proc/$pid/cgroup")"
}

# state_is_empty: the state root holds no container.
state_is_empty() {
	[[ -z $(ls "$STATE") ]]
}

# Prints the process ID of each supervisor. It has its name once its client has returned.
supervisor_pid() {
	grep -ls '^sbx-supervisor$' /proc/[0-9]*/comm | cut -d / -f 3
}
