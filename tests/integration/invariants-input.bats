#!/usr/bin/env bats
# No string, name, record or file of the root leads the runtime astray.

load ../lib/sbx

@test "a NUL or an oversized value in any string is refused by its field's name" {
	config '.annotations.note = "a" | .hooks.poststop = [{path: "/bin/true", args: ["true"], env: ["A=b"]}] |
		.linux += {cgroupsPath: "name", sysctl: {"kernel.shmmni": "99"}, mountLabel: "label"} |
		.process += {args: ["true"], apparmorProfile: "unconfined"} | .mounts |= .[:2] | .domainname = "a" |
		.linux[("maskedPaths", "readonlyPaths", "namespaces")] |= .[-2:] | .process.capabilities[] |= .[:1]'
	jq -r '. as $config | paths(strings) as $path | $path | map(if type == "number" then "[\(.)]" else ".\(.)" end) |
		"\(add[1:]) \($config | setpath($path; getpath($path) + "@") | tojson)"' config.json >marked
	printf '\\u0000x' >nul
	head -c 2000000 /dev/zero | tr '\0' x >huge
	assert [ "$(wc -l <marked)" -gt 30 ]
	while read -r field text; do
		for tail in nul huge; do
			cat <(echo -n "${text%@*}") $tail <(echo "${text#*@}") >config.json
			run_oci </dev/null
			assert_refused "${field%.kernel.shmmni}"
			assert [ ${#output} -lt 2000 ]
		done
	done <marked
}

@test "a newline does not add a line to a file of the kernel's" {
	config '.linux.sysctl = {"kernel.shmmni": "99\n100"}'
	run_oci true
	assert_refused linux.sysctl
	config 'del(.linux.sysctl) | .linux.cgroupsPath = "a\nb"'
	run_oci true
	assert_refused cgroupsPath
}

@test "an ID names nothing outside the state root" {
	make_canary
	for id in .. . ../canary ../canary/dir "$CANARY" a/b '' $'a\nb' "$(printf 'x%.0s' {1..2000})"; do
		run detached odd sbx-oci create "$id"
		assert_failure
		run sbx-oci state "$id"
		assert_failure
		assert_output --regexp 'invalid container ID|id cannot be empty'
		sbx-oci delete --force "$id" 2>/dev/null || true
	done
	run sbx-oci state /
	assert_refused 'invalid container ID'
	assert_canary_unchanged
	assert_equal "$(ls "$STATE")" ''
}

# Teardown fails the test if one of these has made a cgroup.
@test "a cgroup's path, a unified key and a sysctl's name stay in their directories" {
	local base
	base=$(<config.json)
	refused() {
		jq "$1" <<<"$base" >config.json
		run_oci 'echo started'
		assert_refused "$2"
	}
	for path in ../escaped /a/../../escaped a/.. /; do refused ".linux.cgroupsPath = \"$path\"" cgroupsPath; done
	for key in ../pids.max /pids.max a/pids.max .. ''; do refused ".linux.resources.unified[\"$key\"] = \"max\"" unified; done
	for name in net/../kernel/hostname net.//.kernel.hostname /net/ipv4/ip_default_ttl net..ipv4 ''; do
		refused ".linux.sysctl[\"$name\"] = \"77\"" sysctl
	done

	echo "$base" >config.json
	start_oci test
	for name in .. ../escaped pids:..; do
		run sbx-oci exec --cgroup "$name" test echo started
		assert_refused cgroup
	done
}

@test "a record whose PID has gone to another process reads as stopped, and that process lives" {
	local pid bystander
	start_oci test
	pid=$(state_of test pid)
	# Start times are counted in ticks, and the two must differ.
	sleep 0.05
	background sleep 3600
	bystander=$!
	sed -i -E "s/(\"pid\": ?)$pid\b/\1$bystander/" "$STATE/test/state.json"
	grep -qw $bystander "$STATE/test/state.json"
	assert_status test stopped
	run sbx-oci kill test KILL
	assert_refused 'not running'
	run sbx-oci exec test true
	assert_failure
	sbx-oci delete --force test
	run ! is_gone $bystander
	eventually is_gone "$pid"
}

# bats test_tags=guest
@test "delete ends the processes that outlived the program, and removes the cgroup" {
	config 'del(.linux.namespaces[] | select(.type == "pid")) | .linux.resources.pids.limit = 50'
	config_script 'trap "" TERM; for i in 1 2 3; do setsid sleep 3600 & done; echo forked; exec sleep 3600'
	start_oci test
	wait_for_log test forked
	local cgroup pids
	cgroup=$(cgroup_of test pids)
	mapfile -t pids <"$cgroup/cgroup.procs"
	assert_equal ${#pids[@]} 4
	sbx-oci kill test KILL
	wait_for_status test stopped
	sbx-oci delete test
	for pid in "${pids[@]}"; do eventually is_gone "$pid"; done
	assert [ ! -e "$cgroup" ]
}

@test "a hostile /etc/passwd neither stalls nor floods create" {
	make_canary
	echo 'root:x:0:0::/leaked:/bin/sh' >"$CANARY/file"
	mkdir -p "$ROOTFS/etc"
	config_script 'echo $HOME'
	for make in mkfifo mkdir 'truncate -s 1T' 'ln -s /dev/zero' 'ln -s /dev/ptmx' 'ln -s passwd' "ln -s $CANARY/file" 'ln -s /proc/self/fd/0'; do
		rm -rf "$ROOTFS/etc/passwd"
		$make "$ROOTFS/etc/passwd"
		run timeout -s KILL "$PATIENCE" sbx-oci run test <"$CANARY/file"
		assert_lines /
	done
}
