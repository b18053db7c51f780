# Policy files, `sbx policy`, annotations, and how a policy binds a container's later life.

load ../lib/sbx

# Saves each example of the manual as example.N.json, and prints the paths.
manual_examples() {
	awk -v dir="$TEST_DIR" '/^```/ { inside = !inside; if (inside) print (file = dir "/example." ++n ".json"); next }
		inside { print >file }' "$SOURCE/docs/sbx-policy.5.scd"
}

@test "the built-in policies are listed and printed, and a printed one reads the same" {
	use_policy_directory
	run sbx policy list
	assert_line --regexp '^networked +built in'
	assert_line --regexp '^oci +built in'
	run sbx-networked policy show
	assert_json '[.name, .network.mode, .limits.memory]' '["networked","engine","512MiB"]'
	use_policy "$output"
	assert_equal "$(sbx policy show "$POLICY" | jq 'del(.name)')" "$(jq 'del(.name)' "$POLICY")"
}

@test "a policy is chosen by the flag, else by the program's name, and extends others" {
	use_policy_directory
	echo '{"user": {"uid": 2001}}' >"$POLICIES/base.json"
	echo '{"extends": "base", "user": {"gid": 2002}}' >"$POLICIES/ci.json"
	ln -s "$SBX" "$TEST_DIR/sbx-ci"
	config_script 'echo "$(id -u):$(id -g)"'
	run "$TEST_DIR/sbx-ci" --root "$STATE" run "$BUNDLE"
	assert_lines 2001:2002
	run "$TEST_DIR/sbx-ci" --root "$STATE" --policy base run "$BUNDLE"
	assert_lines 2001:10001
	run sbx --policy bsae run "$BUNDLE"
	assert_refused 'unknown policy "bsae"; did you mean "base"?'
}

@test "an operator's sandbox.json overrides the default and what extends it, but nothing overrides oci" {
	use_policy_directory
	echo '{"extends": "sandbox", "user": {"uid": 3001}}' | tee "$POLICIES/oci.json" >"$POLICIES/sandbox.json"
	run_sandbox 'id -u'
	assert_lines 3001
	run_bundle sbx-networked
	assert_lines 3001
	run_oci
	assert_lines 0
}

@test "a user's own directory comes first, and root does not read it" {
	use_policy_directory
	use_rootless
	chown 0:0 "$POLICIES"
	echo '{"timeout": "1m"}' >"$POLICIES/ci.json"
	mkdir -p "$TEST_DIR/xdg/sbx/policies"
	echo '{"extends": "ci", "cpuTime": "5s"}' >"$TEST_DIR/xdg/sbx/policies/ci.json"
	run as_user env XDG_CONFIG_HOME="$TEST_DIR/xdg" sbx policy show ci
	assert_json '[.timeout, .cpuTime]' '["1m","5s"]'
	run env XDG_CONFIG_HOME="$TEST_DIR/xdg" sbx policy show ci
	assert_json '[.timeout, .cpuTime]' '["1m",null]'
}

@test "root refuses a policy that others can write, also one that is only extended" {
	mkdir "$TEST_DIR/shared"
	echo '{}' >"$TEST_DIR/shared/base.json"
	use_policy '{"extends": "shared/base.json"}'
	sbx policy check "$POLICY"
	local change
	for change in 'chmod o+w shared/base.json' 'chown 1000 shared/base.json' 'chmod o+w shared' 'chown 1000 shared'; do
		(cd "$TEST_DIR" && chown -R 0 shared && chmod -R o-w shared && $change)
		run sbx --policy "$POLICY" run "$BUNDLE"
		assert_refused 'root refuses a policy that others can write' "$TEST_DIR/${change##* }"
	done
}

@test "a BOM, CRLF and nulls change nothing" {
	use_policy '{"timeout": "30s"}'
	local clean
	clean=$(sbx policy show "$POLICY")
	printf '\xef\xbb\xbf{\r\n"limits": null,\r\n"timeout": "30s"\r\n}\r\n' >"$POLICY"
	run sbx policy show "$POLICY"
	assert_lines "$clean"
}

@test "a mistake gets one line with the file, the line and the cause" {
	local text expected
	while IFS='|' read -r text expected; do
		use_policy "$(printf '%b' "$text")"
		run sbx policy check "$POLICY"
		assert_refused "$POLICY" "$expected"
		assert_equal "${#lines[@]}" 1
	done <<-'EOF'
		{\n"timout": 1}|line 2: timout: unknown key; did you mean "timeout"?
		{\n// short\n"timeout": 1}|line 2
		{"timeout": 1,\n}|trailing comma
		{"version": 2, "later": 1}|format 2 is newer than this sbx
		{"extends": "./policy.json"}|extending itself
		{"extends": "networkd"}|did you mean "networked"?
		[]|expected an object
	EOF
	mkfifo "$TEST_DIR/pipe.json"
	run sbx policy check "$TEST_DIR/pipe.json"
	assert_refused 'not a regular file'
}

@test "the schema accepts the shipped, printed and documented policies, and refuses mistakes" {
	/usr/bin/python3 -c 'import jsonschema' 2>/dev/null || skip "needs python3-jsonschema"
	local files=("$SOURCE"/runtime/policy/builtin/*.json "$SOURCE"/tests/fuzz/seeds/policy/*.json) text
	mapfile -t -O ${#files[@]} files < <(manual_examples)
	use_policy "$(sbx policy show)"
	/usr/bin/python3 -m jsonschema "${files[@]/#/-i}" -i "$POLICY" "$SOURCE/contrib/policy.schema.json"
	for text in '{"timout": 1}' '{"limits": {"memory": "lots"}}' '{"tmpfs": {"tmp": false}}'; do
		use_policy "$text"
		run -1 /usr/bin/python3 -m jsonschema -i "$POLICY" "$SOURCE/contrib/policy.schema.json"
	done
}

@test "every example of the manual runs a container" {
	local examples file
	mapfile -t examples < <(manual_examples)
	assert [ ${#examples[@]} -ge 4 ]
	config_args echo hello
	for file in "${examples[@]}"; do
		run sbx --policy "$file" run "$BUNDLE"
		assert_lines hello
	done
}

@test "a policy's user, tmpfs, masks, capabilities and system calls reach the program" {
	config '.process.capabilities[] += ["CAP_NET_ADMIN"]'
	run_under '{"user": {"uid": 77, "gid": 78}, "capabilities": ["CAP_NET_ADMIN", "CAP_CHOWN"],
		"tmpfs": {"/workspace": false, "/work": {"size": "1.5m", "inodes": 4, "private": true}}, "workspace": "/work",
		"maskedPaths": ["/proc/version"], "syscalls": {"add": ["vmsplice"], "remove": ["getpriority"]}}' \
		'echo "$(id -u):$(id -g) $PWD" $(($(stat -f -c "%b * %S" .))); touch 1 2 3 4; wc -c </proc/version
		grep CapEff /proc/self/status | tr -d "\t"; probe syscall vmsplice -1 buffer 1 0; probe syscall getpriority 0 0; true'
	assert_lines '77:78 /work 1572864' 'touch: 4: No space left on device' 0 CapEff:0000000000001000 EBADF EPERM
}

@test "a policy can leave root and a writable image, and turn off init and Landlock" {
	config '.root.readonly = false'
	run_under '{"user": {"allowRoot": true}, "readOnlyRoot": false, "init": false, "landlock": false}' \
		'touch /written && echo "$(id -u) $$"'
	assert_lines '0 1'
}

@test "a listed device may be asked for, by its numbers and not by its name" {
	mknod "$TEST_DIR/device" c 1 11
	config '.linux.devices = [{path: "/dev/log0", type: "c", major: 1, minor: 11}] |
		.linux.resources.devices += [{allow: true, type: "c", major: 1, minor: 11, access: "r"}]'
	run_under "{\"devices\": [\"$TEST_DIR/device\"]}" 'stat -c %t:%T /dev/log0'
	assert_lines 1:b
	config '.linux.devices[0].minor = 1'
	run sbx --policy "$POLICY" run "$BUNDLE"
	assert_refused 'the host device /dev/log0'
}

@test "only the listed bind sources are allowed, and a link does not lead out of them" {
	local rules="{\"binds\": {\"readOnly\": [\"$TEST_DIR/tasks\"]}}"
	make_canary
	mkdir -p "$TEST_DIR/tasks/one"
	echo task >"$TEST_DIR/tasks/one/file"
	ln -s "$CANARY" "$TEST_DIR/tasks/two"
	config_bind "$TEST_DIR/tasks/one" /input ro
	run_under "$rules" 'cat /input/file'
	assert_lines task
	config '.mounts[-1].options -= ["ro"]'
	run_under "$rules"
	assert_refused "a writable bind of $TEST_DIR/tasks/one" binds.writable
	config ".mounts[-1] += {source: \"$TEST_DIR/tasks/two\", options: [\"bind\", \"ro\"]}"
	run_under "$rules"
	assert_refused "a bind of $CANARY"
}

@test "annotations tighten, loosen only what is open, and must be known" {
	config '.annotations = {"sbx.pids": "8", "sbx.open-files": "64", "sbx.deny-syscalls": "getpriority"}'
	run_sandbox 'ulimit -n; probe syscall getpriority 0 0; exec probe fork-flood 20'
	assert_output --regexp $'^64\nEPERM\n[67] EAGAIN'
	config '.annotations = {"sbx.workspace-size": "300m"}'
	run_sandbox 'echo $(($(stat -f -c "%b * %S" .) >> 20))'
	assert_refused sbx.workspace-size openAnnotations
	run_under '{"openAnnotations": ["sbx.workspace-size"]}'
	assert_lines 300
	config '.annotations = {"sbx.privileged": "true"}'
	run_sandbox
	assert_refused 'unknown annotation "sbx.privileged"'
}

@test "a deadline comes from the policy, an annotation or the environment, which cannot raise it" {
	config '.process.env += ["SBX_TIMEOUT=1h"]'
	run_under '{"timeout": "200ms"}'
	assert_failure 124
	config '.annotations["sbx.timeout"] = "200ms"'
	run_sandbox
	assert_failure 124
	config 'del(.annotations) | .process.env[-1] = "SBX_TIMEOUT=200ms"'
	run_sandbox
	assert_failure 124
}

@test "the policy recorded at create binds exec, under any name and after its file is gone" {
	use_policy '{"user": {"uid": 4001}, "syscalls": {"remove": ["getpriority"]}}'
	start_sandbox test --policy "$POLICY"
	rm "$POLICY"
	jq -n '{args: ["sh", "-c", "id -u; pwd; ulimit -n; grep -E \"CapBnd|NoNew\" /proc/self/status | cut -f 2; probe syscall getpriority 0 0; true"],
		cwd: "/", env: ["PATH=/bin:/usr/bin"], user: {uid: 0, gid: 0}, capabilities: {bounding: ["CAP_KILL"]}}' >process.json
	run sbx-oci exec --process process.json test
	assert_lines 4001 /workspace 1024 0000000000000000 1 EPERM
	run sbx-oci exec --cap CAP_SYS_ADMIN test true
	assert_refused 'forbids the capability CAP_SYS_ADMIN'
	run sbx-oci exec --env SBX_TIMEOUT=200ms test sleep 3600
	assert_failure 124
	assert_status test running
}

@test "an exec ends at the policy's execTimeout, and its container lives on" {
	use_policy '{"execTimeout": "200ms"}'
	start_sandbox test --policy "$POLICY"
	run sbx exec test sleep 3600
	assert_failure 124
	assert_status test running
}

# bats test_tags=guest
@test "a ceiling binds create and update, and no update lifts a limit" {
	local file=memory.max
	host_has cgroup-v2 || file=memory.limit_in_bytes
	use_policy '{"ceilings": {"memory": "1g"}}'
	start_sandbox test --policy "$POLICY"
	sbx-oci update --memory 768m test
	run sbx-oci update --memory 2g test
	assert_refused 'above its ceiling of 1GiB'
	run sbx-oci update --pids-limit -1 test
	assert_refused 'lifting the pids limit'
	sbx-oci update --resources - test <<<'{"memory": {"limit": 0, "swap": 0}, "cpu": {"quota": 0, "period": 0}}'
	assert_equal "$(<"$(cgroup_of test memory)/$file")" $((768 << 20))

	config '.linux.resources.memory.limit = 2147483648'
	run sbx --policy "$POLICY" run "$BUNDLE"
	assert_refused 'ceilings.memory'
}
