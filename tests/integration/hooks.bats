#!/usr/bin/env bats
# The six kinds of hook: when and where each runs, what it is told, and what its failure does.

load ../lib/sbx

CREATE_STAGES=(prestart createRuntime createContainer)
STAGES=("${CREATE_STAGES[@]}" startContainer poststart poststop)

# $NOTES has the same path on the host and in the container, so that any hook can write to it.
setup() {
	sbx_setup
	NOTES=$TEST_DIR/notes
	mkdir -m 777 "$NOTES"
	install -m 666 /dev/null "$NOTES/order"
	config_bind "$NOTES" "$NOTES"
}

# add_hook STAGE SCRIPT [JSON]: adds a hook that runs SCRIPT in $NOTES, with any more members.
add_hook() {
	config --arg stage "$1" --arg script "cd $NOTES; $2" --argjson more "${3:-null}" \
		'.hooks[$stage] += [{path: "/bin/sh", args: ["sh", "-c", $script], env: ["PATH=/bin:/usr/bin"]} + $more]'
}

config_noting_hooks() {
	local stage
	for stage in "${STAGES[@]}"; do add_hook "$stage" "echo $stage >>order"; done
}

assert_order() {
	assert_equal "$(xargs <"$NOTES/order")" "$*"
}

assert_gone() {
	run sbx-oci state test
	assert_refused 'does not exist'
}

# bats test_tags=guest
@test "each stage runs during its own command, in the order listed" {
	config_noting_hooks
	add_hook prestart 'echo second >>order'
	create_oci test
	assert_order prestart second createRuntime createContainer
	: >"$NOTES/order"
	sbx-oci start test
	assert_order startContainer poststart
	: >"$NOTES/order"
	sbx-oci kill test KILL
	wait_for_status test stopped
	assert_order
	sbx-oci delete test
	assert_order poststop
}

@test "each hook reads the container's state" {
	config '.annotations = {note: "é \"x\""}'
	for stage in "${STAGES[@]}"; do add_hook "$stage" "cat >$stage"; done
	start_oci test
	local pid
	pid=$(state_of test pid)
	sbx-oci delete --force test
	cd "$NOTES"
	for stage in "${STAGES[@]}"; do
		assert_json '[.id, .bundle, .annotations.note, .ociVersion[:2]] | join(" ")' "test $BUNDLE é \"x\" 1." "$(<"$stage")"
	done
	run jq -r '"\(.status) \(.pid // 0)"' "${STAGES[@]}"
	assert_lines "created $pid" "created $pid" 'created 1' 'created 1' "running $pid" 'stopped 0'
}

@test "container hooks run in its namespaces, and the others in the runtime's" {
	for stage in "${STAGES[@]}"; do add_hook "$stage" "readlink /proc/self/ns/net >$stage; readlink /proc/self/ns/mnt >>$stage"; done
	add_hook createContainer "test -c $ROOTFS/dev/null && test -e $BUNDLE/config.json && touch $ROOTFS/made"
	add_hook startContainer "test -e /made && test ! -e $BUNDLE"
	run_oci 'readlink /proc/self/ns/net; readlink /proc/self/ns/mnt'
	assert_success
	for stage in createContainer startContainer; do assert_equal "$(<"$NOTES/$stage")" "$output"; done
	for stage in prestart createRuntime poststart poststop; do
		assert_equal "$(<"$NOTES/$stage")" "$(readlink /proc/self/ns/{net,mnt})"
	done
}

@test "startContainer is as confined as the program, and poststart sees the program running" {
	local script='grep -E "^(Uid|Cap|NoNewPrivs|Seccomp:)" /proc/self/status'
	config '.process.user.uid = 7 |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["sync"], action: "SCMP_ACT_ERRNO"}]}'
	add_hook startContainer "$script >confined"
	add_hook poststart 'cat /proc/$(jq .pid)/comm >program'
	start_oci test
	assert_equal "$(<"$NOTES/program")" sleep
	run sbx-oci exec test sh -c "$script"
	assert_lines "$(<"$NOTES/confined")"
}

@test "a hook gets its own arguments and environment, and no stray descriptor" {
	config --arg notes "$NOTES" --arg probe "$(command -v probe)" '.hooks[("createRuntime", "createContainer")] = [{
		path: "/bin/sh", env: ["ONLY=this one"],
		args: ["named", "-c", "echo $0 $ONLY ${LEAK-unset} $(\($probe) fds) >>\($notes)/order"]}]'
	config '.hooks.poststop = [{path: "/bin/true"}]'
	LEAK=caller run_oci true 9<config.json
	assert_lines
	assert_order named this one unset 0 1 2 named this one unset 0 1 2
}

@test "a hook may ask for the state, write much, leave its input unread or a child behind" {
	config '.annotations.padding = "x" * 200000'
	add_hook createRuntime "$SBX_OCI --root $STATE state test | jq -r .status >>order"
	add_hook createRuntime 'head -c 1000000 /dev/zero; head -c 1000000 /dev/zero >&2; cat >/dev/null'
	add_hook createRuntime 'sleep 3600 & echo $! >child'
	add_hook poststart "$SBX_OCI --root $STATE state test | jq -r .status >>order"
	start_oci test
	kill "$(<"$NOTES/child")"
	assert_order creating running
}

@test "a failed create hook fails create, skips the later ones, and runs poststop" {
	local base passed=()
	base=$(<config.json)
	for stage in "${CREATE_STAGES[@]}"; do
		echo "$base" >config.json
		: >"$NOTES/order"
		add_hook "$stage" 'echo its reason >&2; exit 3'
		config_noting_hooks
		run_oci "echo program >>$NOTES/order"
		assert_refused "hooks.${stage}[0]" 'its reason'
		assert_order "${passed[@]}" poststop
		assert_gone
		passed+=("$stage")
	done
}

@test "a failed startContainer fails start, and the program never runs" {
	add_hook startContainer false
	config_noting_hooks
	config_script "echo program >>$NOTES/order"
	create_oci test
	run sbx-oci start test
	assert_refused 'hooks.startContainer[0]'
	assert_order "${CREATE_STAGES[@]}" poststop
	assert_gone
}

@test "a failed poststart fails start, and destroys the container" {
	add_hook poststart 'kill -KILL $$'
	config_noting_hooks
	create_oci test
	local pid
	pid=$(state_of test pid)
	run sbx-oci start test
	assert_refused 'hooks.poststart[0]'
	assert_order "${CREATE_STAGES[@]}" startContainer poststop
	is_gone "$pid"
	assert_gone
}

@test "a failed poststop is a warning, and the rest still run" {
	config '.hooks.poststop = [{path: "/no/such"}]'
	add_hook poststop false
	add_hook poststop 'echo last >>order'
	run_oci true
	assert_success
	assert_output --partial 'hooks.poststop[0]'
	assert_output --partial 'hooks.poststop[1]'
	assert_order last
}

@test "a hook that cannot be executed is named with the cause" {
	config '.hooks.createRuntime = [{path: "/no/such"}]'
	run_oci true
	assert_refused 'hooks.createRuntime[0]' 'no such file or directory'
}

@test "a timeout ends a hook of any stage with its children, though they ignore SIGTERM" {
	for stage in "${STAGES[@]}"; do
		config 'del(.hooks)'
		add_hook "$stage" 'trap "" TERM; sleep 3600 & wait' '{"timeout": 1}'
		run_oci true
		assert_output --regexp "hooks\.$stage\[0\].*time"
		if [[ $stage == poststop ]]; then assert_success; else assert_failure; fi
	done
}

@test "SIGTERM ends a foreground run whose startContainer hook hangs" {
	config_hook startContainer 'exec sleep 1000'
	background sbx-oci run test 2>"$TEST_DIR/test.log"
	eventually assert_processes test 2
	kill -TERM $!
	wait_for_log test interrupted
	eventually is_gone $!
	state_is_empty
}
