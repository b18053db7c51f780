# Nothing is lost in silence, and nothing is left.
load ../lib/sbx

setup() {
	sbx_setup
	REPORT=$TEST_DIR/report
}

@test "output that cannot be written is an error, in the report too" {
	run bash -c 'sbx do --max-output 1m --report "$0" echo lost >/dev/full' "$REPORT"
	assert_refused 'no space left on device'
	assert_verdict "$REPORT" '.error | contains("no space left")' true
}

@test "an entry of --out that cannot be copied costs only itself, and so does a report" {
	mkdir -p "$TEST_DIR/out/m"
	run sbx 'do' --out "$TEST_DIR/out" sh -c 'cd /out; echo 1 >a; echo 2 >m; echo 3 >z'
	assert_refused 'not copied: ./m'
	assert_equal "$(cat "$TEST_DIR"/out/{a,z})" $'1\n3'
	run sbx 'do' --out "$TEST_DIR/out" --report /dev/full sh -c 'echo 4 >/out/b'
	assert_refused 'no space left on device'
	assert_equal "$(<"$TEST_DIR/out/b")" 4
}

@test "a copy that is killed leaves no draft, and one that the container's end overtakes does not succeed empty" {
	requires command:strace no-sanitizer
	start_sandbox test
	sbx exec test sh -c 'echo result >/workspace/a'
	mkdir "$TEST_DIR/out"
	run strace -o /dev/null -e inject=linkat,renameat,renameat2:signal=KILL "$SBX" --root "$STATE" cp test:/workspace/a "$TEST_DIR/out"
	assert_failure 137
	assert_equal "$(ls -A "$TEST_DIR/out")" ''

	background strace -o "$TEST_DIR/trace" -e trace=openat2 -e inject=openat2:delay_enter=2s:when=1 \
		"$SBX" --root "$STATE" cp test:/workspace/. "$TEST_DIR/out" &>"$TEST_DIR/log"
	wait_for_text "$TEST_DIR/trace" openat2
	sbx kill test KILL
	! wait $! || assert_equal "$(<"$TEST_DIR/out/a")" result
}

@test "a config that would be stored above the limit is refused, or can be read back" {
	python3 - <<-'END'
		import json
		config = json.load(open('config.json'))
		config['annotations'] = {str(n): 'v' * 2**20 for n in range(15)} | {'last': ''}
		config['annotations']['last'] = 'v' * (2**24 - len(json.dumps(config, separators=(',', ':'))))
		json.dump(config, open('config.json', 'w'), separators=(',', ':'))
	END
	if start_sandbox test; then sbx exec test true; else grep -q 'would pass' "$TEST_DIR/test.log"; fi
	sbx delete --force test
}

@test "more binds than the soft limit on descriptors allows are mounted, and the workload keeps that limit" {
	mkdir "$TEST_DIR/in"
	touch "$TEST_DIR"/in/{1..300}
	run prlimit --nofile=256: "$SBX" --root "$STATE" 'do' --in="$TEST_DIR"/in/{1..300} sh -c 'ls /work-input | wc -l'
	assert_lines 300
	config --arg in "$TEST_DIR/in" 'del(.process.rlimits) |
		.mounts += [range(1; 301) | {source: "\($in)/\(.)", destination: "/tmp/\(.)", options: ["bind"]}]'
	config_script 'ulimit -Sn'
	run prlimit --nofile=256: "$SBX_OCI" --root "$STATE" run --bundle "$BUNDLE" test
	assert_lines 256
}

@test "the audit log starts a new line after a torn one, and does not change what an exec leaves running" {
	printf '{"torn' >"$TEST_DIR/audit"
	use_policy "{\"auditLog\": \"$TEST_DIR/audit\"}"
	detached test sbx --policy "$POLICY" run --detach --bundle "$BUNDLE" test
	sbx exec test sh -c 'sleep 1234 >/dev/null 2>&1 &'
	eventually sbx exec test sh -c 'ps | grep " sleep 123[4]$"'
	assert_json .event start "$(sed -n 2p "$TEST_DIR/audit")"
}

@test "sixteen thousand device rules are imposed, to the last" {
	config '.linux.resources.devices = [range(16000) |
		{allow: true, type: "c", access: "rw", major: (300 + . / 256 | floor), minor: (. % 256)}] |
		.linux.devices = [{path: "/dev/last", type: "c", major: 362, minor: 127},
		{path: "/dev/beyond", type: "c", major: 362, minor: 128}]'
	run_oci 'probe syscalls openat,-100,/dev/last,0 openat,-100,/dev/beyond,0'
	assert_line --index 0 --partial ENXIO
	assert_line --index 1 --partial EPERM
}
