# Waiting, and the assertions that bats-assert lacks.

# eventually COMMAND...: repeats COMMAND until it succeeds, and fails after $PATIENCE seconds.
eventually() {
	local deadline=$((SECONDS + PATIENCE)) pause=20 said
	until said=$("$@" 2>&1); do
		if ((SECONDS > deadline)); then
			fail "still failing after $PATIENCE s: $*"$'\n'"$said"
			return
		fi
		# Ever longer, since in the guest each try takes the one CPU from what it waits for.
		sleep "${pause}e-3"
		pause=$((pause < 600 ? pause * 3 / 2 : pause))
	done
}

# wait_for_text FILE TEXT
wait_for_text() {
	eventually file_has "$@"
}

file_has() {
	grep -qF -- "$2" "$1" || { tail -n 20 "$1" && false; }
}

# is_gone PID: the process has ended, whether or not it has been reaped.
is_gone() {
	! grep -qs '^State:.[^ZX]' "/proc/$1/status"
}

# assert_json FILTER EXPECTED [JSON]: jq's raw, compact result on JSON, or on $output, is EXPECTED.
assert_json() {
	local json=${3-$output} actual
	actual=$(jq -rc "$1" <<<"$json") && [[ $actual == "$2" ]] && return
	batslib_print_kv_single_or_multi 8 filter "$1" expected "$2" actual "$actual" json "$json" |
		batslib_decorate 'JSON differs' | fail
}

# assert_refused TEXT...: the last `run` failed, and its output holds every TEXT.
assert_refused() {
	local text
	assert_failure || return
	for text; do assert_output --partial "$text" || return; done
}

# assert_lines LINE...: the last `run` succeeded and printed exactly these lines.
assert_lines() {
	local IFS=$'\n'
	assert_success && assert_output "$*"
}

# assert_verdict FILE FILTER EXPECTED: FILE holds exactly one report, and FILTER gives EXPECTED on it.
assert_verdict() {
	assert_json length 1 "$(jq -s . "$1")" && assert_json "$2" "$3" "$(<"$1")"
}
