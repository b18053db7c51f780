# Where reports go: the store, a file and the audit log.
load ../lib/sbx

STORE=/run/sbx/.reports

setup() {
	sbx_setup
	rm -rf $STORE
	config_args true
}

@test "a report is found by a unique prefix, and never for the wrong run" {
	sbx run --bundle "$BUNDLE" abc1
	sbx run --bundle "$BUNDLE" abc2
	run sbx report abc
	assert_refused 'the start of 2 IDs'
	run sbx report abc2
	assert_json .id abc2
	for id in nothing '' ../x .puts; do
		run sbx report "$id"
		assert_refused 'no report'
	done

	config_args sleep 1000
	start_sandbox abc1
	run sbx create --bundle "$BUNDLE" abc1
	assert_refused 'already exists'
	run sbx report abc1
	assert_refused 'no report'
}

@test "the store drops what is old, and all but the newest" {
	sbx run --bundle "$BUNDLE" old
	touch -d '8 days ago' $STORE/old
	run sbx report old
	assert_refused 'expired'

	touch -d '1 day ago' $STORE/filler{1..1100}
	truncate -s 63 $STORE/.puts
	sbx run --bundle "$BUNDLE" new
	assert_equal "$(find $STORE -name '[a-z]*' | wc -l)" 1001
	assert [ ! -e $STORE/old ]
	sbx report new
}

@test "the store is private, and one that others could write is not used" {
	sbx run --bundle "$BUNDLE" first
	assert_equal "$(stat -c %a $STORE $STORE/first | xargs)" '700 600'
	chmod 777 $STORE
	run sbx run --bundle "$BUNDLE" second
	assert_output --partial 'the report is not stored'
	assert [ ! -e $STORE/second ]
	run sbx report first
	assert_refused 'must be yours'
}

@test "a link in the store is replaced, not written through" {
	sbx run --bundle "$BUNDLE" first
	echo canary >"$TEST_DIR/canary"
	ln -s "$TEST_DIR/canary" $STORE/second
	sbx run --bundle "$BUNDLE" second
	assert_equal "$(<"$TEST_DIR/canary")" canary
}

@test "a plain run is not stored, and a report file that cannot be written stops a run early" {
	sbx-oci run --bundle "$BUNDLE" test
	assert [ ! -e $STORE/test ]
	config_script 'echo RAN'
	run sbx run --report "$TEST_DIR/missing/report" --bundle "$BUNDLE" test
	assert_refused '--report' 'no such file'
	refute_output --partial RAN
}

@test "the audit log gets start, denial and end, and a flood of denials is one line" {
	run_under "{\"auditLog\": \"$TEST_DIR/audit\"}" 'for i in $(seq 20); do probe syscall mount; done; probe send 192.0.2.1 53; exit 3'
	assert_failure 3
	run jq -c '[.event, .id, .syscall // .destination // .reason, .count]' "$TEST_DIR/audit"
	assert_lines '["start","test",null,null]' '["denial","test","mount",20]' '["denial","test","192.0.2.1:53",1]' \
		'["end","test","exited",null]'
}

@test "a policy whose audit log cannot be written runs nothing" {
	run_under "{\"auditLog\": \"$TEST_DIR/missing/audit\"}" 'echo RAN'
	assert_refused 'audit log'
	refute_output --partial RAN
}

@test "a run that a failed poststart hook ends is not reported as one that never ran" {
	config_args sleep 1000
	config_hook poststart false
	run_sandbox
	assert_refused 'hooks.poststart[0]'
	run sbx report test
	assert_json .reason killed
}
