# Signals and rival commands at random moments. Whatever comes when, a run has one true report and leaves nothing.
# STRESS_SEED changes the moments, and STRESS_ROUNDS their number.
# bats file_tags=guest
load ../lib/sbx

# shellcheck disable=SC2034 # for sbx_setup
TIME_LIMIT=900

setup() {
	sbx_setup
	RANDOM=${STRESS_SEED:-1}
	REPORT=$TEST_DIR/report
	if host_has cgroup-v1; then ROUNDS=${STRESS_ROUNDS:-60}; else ROUNDS=${STRESS_ROUNDS:-8}; fi
	config_script 'echo RAN; exit 7'
	mkfifo "$TEST_DIR/never"
	exec {NEVER}<>"$TEST_DIR/never"
}

# launch ARG...: starts sbx in a process group of its own, as $client.
launch() {
	rm -f "$REPORT"
	setsid "$SBX" --root "$STATE" "$@" </dev/null &>"$TEST_DIR/out" 3>&- &
	client=$!
}

# measure ARG...: sets $span to the microseconds that the command takes undisturbed.
measure() {
	local began=${EPOCHREALTIME/./}
	launch "$@"
	wait "$client" || assert_equal $? 7
	span=$((${EPOCHREALTIME/./} - began))
}

dawdle() {
	local pause=$((1 + span * RANDOM / 32768)) seconds
	printf -v seconds %d.%06d $((pause / 1000000)) $((pause % 1000000))
	read -rt "$seconds" -u "$NEVER" || true
}

# Sets $choice.
choose() {
	shift $((RANDOM % $#))
	choice=$1
}

# The program does nothing but exit with 7, so any other end is sbx's doing.
report_is_true() {
	local ran=false
	! grep -q RAN "$TEST_DIR/out" || ran=true
	assert_verdict "$REPORT" "{exited: (.exitCode == 7 and $ran), killed: true, \"setup-failed\": ($ran | not)}[.reason]" true
}

# A command that was ended before it had opened the file has started nothing.
check_round() {
	wait "$client" || true
	if [[ -e $REPORT ]]; then eventually report_is_true; else refute grep -q RAN "$TEST_DIR/out"; fi
} 2>&1

signal_at_random() {
	local round signal
	measure "$@"
	for ((round = 0; round < ROUNDS; round++)); do
		choose TERM HUP KILL KILL && signal=$choice
		choose '' -
		launch "$@"
		dawdle
		kill "-$signal" -- "$choice$client" 2>/dev/null || true
		check_round || fail "round $round: $signal to $choice$client: $(<"$TEST_DIR/out")"
	done
}

@test "do, signalled at any moment" {
	signal_at_random 'do' --timeout 1h --max-output 1m --report "$REPORT" sh -c 'echo RAN; exit 7'
	eventually state_is_empty
}

@test "run, signalled at any moment" {
	signal_at_random run --report "$REPORT" "$BUNDLE"
	eventually state_is_empty
}

@test "exec, signalled at any moment" {
	config_args sleep 1000
	start_sandbox test
	signal_at_random exec --timeout 1h --report "$REPORT" test sh -c 'echo RAN; exit 7'
	eventually assert_processes test 2
}

# Sets $rival to a command against the container "test".
choose_rival() {
	choose 'delete --force test' 'kill test KILL' 'kill --all test TERM' 'pause test' 'update --pids-limit 40 test'
	read -ra rival <<<"$choice"
}

@test "run, with a rival command at any moment" {
	local round
	measure run --report "$REPORT" --bundle "$BUNDLE" test
	for ((round = 0; round < ROUNDS; round++)); do
		choose_rival
		launch run --report "$REPORT" --bundle "$BUNDLE" test
		dawdle
		sbx "${rival[@]}" &>/dev/null || true
		sbx resume test &>/dev/null || true
		check_round || fail "round $round: $choice: $(<"$TEST_DIR/out")"
		assert [ -s "$REPORT" ]
		assert_nothing_left
	done
}

@test "exec, with a rival command at any moment" {
	local round command=(exec --timeout 1h --report "$REPORT" test sh -c 'echo RAN; exit 7')
	config_args sleep 1000
	start_sandbox test
	measure "${command[@]}"
	sbx delete --force test
	for ((round = 0; round < ROUNDS; round++)); do
		choose_rival
		start_sandbox test
		launch "${command[@]}"
		dawdle
		sbx "${rival[@]}"
		sbx delete --force test
		check_round || fail "round $round: $choice: $(<"$TEST_DIR/out")"
		assert [ -s "$REPORT" ]
		assert_nothing_left
	done
}
