# Each system call of a run fails in turn, through strace. A step that swallowed the error would show as a run
# that succeeds with less around it than an undisturbed one has.
load ../lib/sbx

# shellcheck disable=SC2034 # for sbx_setup
TIME_LIMIT=1100

# Calls that cannot fail, or whose failure is the C library's or the loader's business.
LEFT_ALONE='^(brk|mmap|munmap|mprotect|execve|exit_group|close|rt_sig.*|get(e?[ug]id|p?pid)|set_.*|rseq|arch_prctl|umask|wait4)$'

setup() {
	requires command:strace no-sanitizer
	sbx_setup
	REPORT=$TEST_DIR/report
	local outside
	outside=$(readlink /proc/self/ns/*)
	VIEW='cat /proc/self/limits /proc/self/oom_score_adj; grep -E "^(Uid|Gid|Groups|Cap|NoNew|Seccomp|SigBlk)" /proc/self/status
		cut -d " " -f 5,6 /proc/self/mountinfo; ls /proc/self/fd /sys/class/net; hostname
		grep -c :/$ /proc/self/cgroup; cat /sys/fs/cgroup/*/pids.max /sys/fs/cgroup/*/memory.limit_in_bytes 2>/dev/null
		for type in ipc mnt net pid uts; do readlink /proc/self/ns/$type; done | grep -cF "'$outside'"
		probe syscalls unshare,0x10000000 kill,1,9; echo DONE'
}

# traced STRACE_OPTION... -- ARG...: strace lets go of a process at its execve, so the workload is undisturbed.
traced() {
	local options=()
	while [[ $1 != -- ]]; do options+=("$1") && shift; done
	rm -f "$REPORT"
	status=0
	timeout -s KILL "$((PATIENCE / 4))" strace -f -b execve -qq -o "$TEST_DIR/trace" "${options[@]}" "$SBX" --root "$STATE" "${@:2}" \
		</dev/null >"$TEST_DIR/out" 2>"$TEST_DIR/err" 3>&- || status=$?
}

# Prints NAME:N for the Nth call of each name. strace counts in each process for itself.
calls_made() {
	awk -F '[ (]+' -v alone="$LEFT_ALONE" '$2 ~ /^[a-z_0-9]+$/ && $2 !~ alone { print $2 ":" ++seen[$1, $2] }' \
		"$TEST_DIR/trace" | sort -u
}

# One line for each document in the report. jq would take most of the test's time.
reasons() {
	sed -n 's/^  "reason": "\(.*\)",$/\1/p' "$REPORT"
}

judge_fault() {
	if ((status == 137)) && [[ ! -s $TEST_DIR/err ]]; then
		fail 'it hung'
	elif [[ -s $TEST_DIR/out ]] && ((status == 0)); then
		diff "$TEST_DIR/undisturbed" "$TEST_DIR/out" && assert_equal "$(reasons)" exited
	elif ((status == 0)); then
		fail 'success, and no output'
	else
		[[ -s $TEST_DIR/err ]] || grep -q 'write(2, .*INJECTED' "$TEST_DIR/trace" ||
			fail "status $status, and no message" || return
		! grep -q DONE "$TEST_DIR/out" || diff "$TEST_DIR/undisturbed" "$TEST_DIR/out" || return
		[[ ! -s $REPORT || $(reasons) =~ ^(setup-failed|killed)$ || ($(reasons) == exited && -s $TEST_DIR/out) ]] ||
			fail "$(<"$REPORT")"
	fi
}

# each_call CLEAN_UP ARG...
each_call() {
	local call calls faults=()
	traced -- "${@:2}"
	grep -q DONE "$TEST_DIR/out"
	cp "$TEST_DIR/out" "$TEST_DIR/undisturbed"
	mapfile -t calls < <(calls_made)
	((${#calls[@]} > 100))
	for call in "${calls[@]}"; do
		traced -e "inject=${call%:*}:error=ENOMEM:when=${call#*:}" -- "${@:2}"
		{ judge_fault && $1; } &>"$TEST_DIR/why" ||
			faults+=("$(grep INJECTED "$TEST_DIR/trace" | cut -c -150; cat "$TEST_DIR"/{err,why})")
		((${#faults[@]} < 12)) || break
	done
	((${#faults[@]} == 0)) || fail "$(printf '%s\n\n' "${faults[@]}")"
}

delete_container() {
	[[ ! -e $STATE/test ]] || sbx delete --force test || return
	assert_nothing_left
}

@test "a run does all or fails, whichever system call fails" {
	config_script "$VIEW"
	each_call delete_container run --timeout 1h --report "$REPORT" --bundle "$BUNDLE" test
}

has_processes() {
	assert_equal "$(sbx ps --format json test)" "$1"
}

container_is_as_before() {
	eventually has_processes "$BEFORE"
}

@test "so does an exec, and its container goes on" {
	start_sandbox test
	BEFORE=$(sbx ps --format json test)
	each_call container_is_as_before exec --timeout 1h --report "$REPORT" test sh -c "$VIEW"
}
