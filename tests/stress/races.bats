# Many commands at once, and commands killed at random moments. STRESS_SEED changes the moments.
# bats file_tags=guest
load ../lib/sbx

# shellcheck disable=SC2034 # for sbx_setup
TIME_LIMIT=900

setup() {
	sbx_setup
	RANDOM=${STRESS_SEED:-1}
	# The guest is emulated, and a hundred times slower.
	if host_has cgroup-v1; then ROUNDS=40; else ROUNDS=4; fi
}

# Sets $binary to each of the two in turn.
pick_binary() {
	if (($1 % 2)); then binary=$SBX; else binary=$SBX_OCI; fi
}

@test "runs in parallel each get their own output and status" {
	local lane lanes=()
	config_script 'read -r number; echo "$number"; exit $((number % 100))'
	for lane in {0..7}; do
		(
			pick_binary "$lane"
			for ((number = lane * 1000; number < lane * 1000 + ROUNDS / 2; number++)); do
				status=0
				said=$("$binary" --root "$STATE" run --bundle "$BUNDLE" "p$number" <<<"$number") || status=$?
				assert_equal "$said $status" "$number $((number % 100))"
			done
		) 3>&- &
		lanes+=($!)
	done
	for lane in "${lanes[@]}"; do wait "$lane"; done
}

@test "delete --force undoes a create that was killed at any moment" {
	local round began span
	began=${EPOCHREALTIME/./}
	create_sandbox test
	span=$((${EPOCHREALTIME/./} - began))
	sbx delete test
	for ((round = 0; round < ROUNDS * 2; round++)); do
		pick_binary $round
		timeout --foreground -s KILL "$((1 + span * RANDOM / 32768))e-6" \
			"$binary" --root "$STATE" create --bundle "$BUNDLE" test </dev/null &>/dev/null 3>&- || true
		sbx delete --force test
		assert_nothing_left
	done
}

@test "of many creates with one ID, one wins and the others leave it unharmed" {
	local round rival rivals winners
	config_script 'echo ran'
	for ((round = 0; round < ROUNDS / 4; round++)); do
		pick_binary $round
		rivals=() winners=()
		for rival in {0..7}; do
			"$binary" --root "$STATE" create --pid-file "$TEST_DIR/pid.$rival" --bundle "$BUNDLE" test \
				</dev/null &>"$TEST_DIR/log.$rival" 3>&- &
			rivals+=($!)
		done
		for rival in {0..7}; do
			if wait "${rivals[rival]}"; then winners+=("$rival"); else grep -q 'already exists' "$TEST_DIR/log.$rival"; fi
		done
		assert_equal "${#winners[@]}" 1
		assert_equal "$(state_of test pid)" "$(<"$TEST_DIR/pid.${winners[0]}")"
		sbx start test
		wait_for_text "$TEST_DIR/log.${winners[0]}" ran
		sbx delete --force test
	done
}

@test "exec, kill and delete at once may lose, but never crash, lie or leak" {
	local round index status racers
	local commands=('exec test echo hello' 'exec --timeout 1h test echo hello' 'exec test sleep 1000'
		'exec --detach test sleep 1000' 'kill test KILL' 'delete test' 'delete --force test' 'delete --force test')
	for ((round = 0; round < ROUNDS / 2; round++)); do
		if ((round % 2)); then start_sandbox test; else start_oci test; fi
		racers=()
		for index in "${!commands[@]}"; do
			read -ra words <<<"${commands[index]}"
			delay=$((RANDOM % 30))e-3
			(sleep "$delay" && exec "$SBX" --root "$STATE" "${words[@]}") </dev/null &>"$TEST_DIR/log.$index" 3>&- &
			racers+=($!)
		done
		for index in "${!commands[@]}"; do
			status=0
			wait "${racers[index]}" || status=$?
			[[ $status =~ ^(0|1|137|255)$ ]] || fail "${commands[index]} exited with $status"
			((index > 1 || status != 0)) || assert_equal "$(<"$TEST_DIR/log.$index")" hello
			((index < 6 || status == 0)) || fail "$(<"$TEST_DIR/log.$index")"
		done
		assert_nothing_left
	done
}
