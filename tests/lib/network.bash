# Listeners and policies for tests of the network: `load ../lib/network` after `sbx`.

# serve NAME ENDPOINT...: starts `probe listen` in the test's own namespace, with its log in $TEST_DIR/NAME.log.
serve() {
	background probe listen "${@:2}" &>"$TEST_DIR/$1.log"
	wait_for_log "$1" listening
}

# assert_contacts NAME COUNT: that many clients have reached the listener.
assert_contacts() {
	assert_equal "$(grep -c '^contact' "$TEST_DIR/$1.log")" "$2"
}

# write_policy FILE JSON: a policy that is `sandbox` with these keys changed.
write_policy() {
	jq '{extends: "sandbox"} + .' <<<"$2" >"$1.new" && mv "$1.new" "$1"
}

# probe_script PROBE_ARGUMENTS...: prints a script that runs the probe for each, and prints it with its outcome.
probe_script() {
	local words
	for words; do echo "echo \"$words: \$(probe $words)\""; done
}

# expect_probes 'PROBE_ARGUMENTS: OUTCOME'... -- COMMAND...: COMMAND, given a script, shows these outcomes.
expect_probes() {
	local expected=()
	while [[ $1 != -- ]]; do
		expected+=("$1")
		shift
	done
	run "${@:2}" sh -c "$(probe_script "${expected[@]%: *}")"
	assert_lines "${expected[@]}"
}
