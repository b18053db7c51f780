# Every test ends by deleting its containers, and fails if anything stays that was not there before it.

# Parents that runtimes and engines share between containers, and what systemd starts by itself.
TOLERATED='^cgroup .*(/(sbx|docker|libpod_parent)|\.(slice|service|mount|socket))$|/user@[0-9]+\.service/(init\.scope|app\.slice)$'
TOLERATED+='|^process .* in 0::/(init\.scope|system\.slice/(systemd-|dbus).*)$'
DEFERRED=()

# The timeout of bats ends only the test's own children, and then waits for ever on the pipes of the others.
start_census() {
	probe census "$TEST_DIR/census" "${TIME_LIMIT:-$((PATIENCE * 3))}" "$TOLERATED" &>"$TEST_DIR/overrun" 3>&-
}

# tolerate REGEX: accepts leftovers that match, as teardown prints them after "left behind: ".
tolerate() {
	TOLERATED+="|$1"
}

# defer COMMAND...: runs COMMAND at teardown, after the containers are deleted; the last one deferred goes first.
defer() {
	DEFERRED=("${*@Q}" "${DEFERRED[@]}")
}

# background COMMAND...: starts COMMAND, sets $! and ends it at teardown. Redirect its output to a file.
background() {
	"$@" 3>&- &
	defer end_job $!
}

end_job() {
	# The shell knows whether the ID is still its child's.
	[[ " $(jobs -p | tr '\n' ' ')" != *" $1 "* ]] || kill -KILL "$1" || true
	wait "$1" || true
} 2>/dev/null

# Fails unless the state root is empty, apart from caches, and every new process, cgroup and mount has gone.
assert_nothing_left() {
	local left entry
	left=$(exec probe leftovers "$TEST_DIR/census" $((PATIENCE / 4)) "$TOLERATED" "$@") || left=${left:-no census}
	for entry in "$STATE"/*; do
		[[ ! -e $entry ]] || left+=$'\n'"left behind: state $entry"
	done
	[[ -z $left ]] || fail "$left"
}

sbx_teardown() {
	local entry command result=0
	[[ -n ${TEST_DIR:-} ]] || return 0
	for entry in "$STATE"/*; do
		[[ ! -e $entry ]] || "${AS_OWNER[@]}" sbx-oci delete --force "${entry##*/}" || result=1
	done
	for command in "${DEFERRED[@]}"; do eval "$command" || result=1; done
	assert_nothing_left end || result=1
	[[ ! -s $TEST_DIR/overrun ]] || fail "$(<"$TEST_DIR/overrun")" || result=1
	cd / && rm -rf --one-file-system "$TEST_DIR"
	return $result
}
