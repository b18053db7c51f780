#!/usr/bin/env bats
# Rules of the runtime specification whose validation program cannot judge them; see docs/conformance.md.

load ../lib/sbx

@test "unknown properties and annotations are ignored, and an invalid version is not" {
	config '.unknown = 1 | .process.unknown = {a: []} | .linux.unknown = "x" | .annotations["org.example.new"] = ""'
	run_oci 'echo started'
	assert_lines started
	config '.ociVersion = "invalid"'
	run_oci
	assert_refused ociVersion
}

@test "the pid file holds the state's pid and nothing else" {
	create_oci test --pid-file "$TEST_DIR/pid"
	assert_equal "$(cat "$TEST_DIR/pid" && echo .)" "$(state_of test pid)."
}

@test "a config with no process can be created and not started" {
	config 'del(.process)'
	create_oci test
	run sbx-oci start test
	assert_refused process
}

@test "an unknown capability is a warning, and the known ones are granted" {
	config '.process.capabilities[] = ["CAP_KILL", "CAP_TEST"]'
	run_oci 'grep CapEff /proc/self/status'
	assert_success
	assert_output --partial CAP_TEST
	assert_line $'CapEff:\t0000000000000020'
}

@test "every capability that the caller has can be granted in all five sets" {
	mask=$(awk '/^CapBnd/ { print $2 }' /proc/self/status)
	config --arg names "$(capsh --decode="$mask")" '($names | sub(".*="; "") | ascii_upcase | split(",")) as $all |
		.process.capabilities = {bounding: $all, effective: $all, permitted: $all, inheritable: $all, ambient: $all}'
	run_oci 'grep ^Cap /proc/self/status | cut -f 2 | uniq -c | xargs'
	assert_lines "5 $mask"
}

@test "soft and hard rlimits arrive as given" {
	config '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 300, hard: 400}, {type: "RLIMIT_CPU", soft: 60, hard: 120},
		{type: "RLIMIT_AS", soft: 1073741824, hard: 2147483648}, {type: "RLIMIT_STACK", soft: 1048576, hard: 2097152}]'
	run_oci 'for limit in n t v s; do ulimit -S$limit; ulimit -H$limit; done | xargs'
	assert_lines '300 400 60 120 1048576 2097152 1024 2048'
}
