#!/usr/bin/env bats
# What only gVisor has, and what the table of behaviour does not reach. gvisor-only.trixie.bats is a link to this file.

load ../lib/sbx
load ../lib/egress
load ../lib/image
load ../lib/network

setup() {
	sbx_setup
	requires command:runsc
	[[ $BATS_TEST_FILENAME != *.trixie.bats ]] || PATH=$TRIXIE_RUNSC:$PATH
	REPORT=$TEST_DIR/report
}

# start_job [OPTION...]: a living sandbox with the bundle's busybox.
start_job() {
	detached job "${AS_OWNER[@]}" sbx-gvisor 'do' --detach --name job --rootfs "$ROOTFS" "$@"
}

inside() {
	"${AS_OWNER[@]}" sbx exec "${@:1:$#-1}" job sh -c "${*: -1}"
}

# sleepers N: the sandbox has so many.
sleepers() {
	assert_equal "$(inside 'pidof sleep | wc -w')" "$1"
}

@test "the program meets gVisor's kernel, and on the host gVisor is confined as the sandbox's user" {
	local pid seen=0
	run sbx 'do' --isolation gvisor uname -r
	assert_lines 4.4.0
	start_job
	for pid in $(sbx ps --format json job | jq '.[]'); do
		run awk '/^Uid:/ { print ($3 == 0 ? "root" : "user") } /^(NoNewPrivs|Seccomp):/ { print $2 }' "/proc/$pid/status"
		assert_lines user 1 2
		[[ $(readlink "/proc/$pid/ns/"{user,mnt,net,pid}) != *$(readlink /proc/self/ns/user)* ]]
		seen=$((seen + 1))
	done
	((seen >= 4))
	run inside 'ls /dev/.sbx; touch /dev/.sbx/bin/file; kill -9 1 2 $PPID; echo alive'
	assert_line --index 0 bin
	assert_line --partial 'touch: /dev/.sbx/bin/file'
	assert_line --partial "can't kill pid 1"
	assert_line alive
	run sbx explain --json job
	assert_protection isolation policy 'gvisor with its own network stack'
	assert_protection landlock policy 'off: gVisor has none'
	assert_json .linux.resources.pids.limit 256 "$(sbx explain --config job 2>/dev/null)"
}

@test "a bundle is created, started, signalled, paused and deleted" {
	config_script 'trap "echo caught" USR1; sleep 600 & echo "ready $(id -u)"; while :; do wait; sleep 0.1; done'
	detached test sbx-gvisor create --bundle "$BUNDLE" test
	run sbx exec test true
	assert_refused 'no exec before its start'
	sbx start test
	wait_for_log test 'ready 10001'
	sbx kill test USR1
	wait_for_log test caught
	sbx pause test
	assert_status test paused
	sbx resume test
	sbx update --memory 300m test
	run sbx update --pids-limit 10 test
	assert_refused gvisor 'limit on processes'
	sbx kill --all test TERM
	wait_for_status test stopped
	eventually sbx report test
	assert_json '[.isolation, .reason, .signal]' '["gvisor","killed","SIGTERM"]' "$(sbx report test)"
}

@test "an exec has the policy's confinement, and its deadline ends all that it has started" {
	start_job --pids 20
	run inside 'id -u; ulimit -Hn; probe syscalls unshare,0x10000000; probe fork-flood 100'
	assert_output --regexp $'^10001\n1024\nunshare,0x10000000 EPERM\n1[0-9] EAGAIN$'
	run sbx exec --cap CAP_SYS_ADMIN job true
	assert_refused forbids
	inside 'killall probe; sleep 600 >/dev/null 2>&1 &' || true
	run -124 inside --timeout 1s --grace 100ms --report "$REPORT" \
		'trap "" TERM; ulimit -m 1; (setsid sleep 600 &); sleep 600'
	assert_verdict "$REPORT" '[.isolation, .reason, .cpuSeconds, .peakMemoryBytes]' '["gvisor","timeout",null,null]'
	eventually sleepers 1
	inside --timeout 1m 'sleep 600 >/dev/null 2>&1 &'
	eventually sleepers 1
	inside --timeout 1m --keep-background 'sleep 600 &'
	eventually sleepers 2
	run -139 inside --report "$REPORT" 'kill -SEGV $$'
	assert_verdict "$REPORT" '[.reason, .signal]' '["signaled","SIGSEGV"]'
	run -127 sbx exec job no-such-program
	assert_refused 'executable file not found in $PATH'
}

@test "an exec's CPU time is refused, or with --best-effort bounded for each process" {
	start_job
	run inside --cpu-time 1s 'echo it-ran'
	assert_refused gvisor --best-effort
	run -124 sbx --best-effort exec --cpu-time 1s --report "$REPORT" job sh -c 'while :; do :; done'
	assert_verdict "$REPORT" '[.reason, .notEnforced]' '["cpu-time",["cpuTime"]]'
}

@test "an exec that takes too much memory gets the verdict memory" {
	start_job --memory 128m
	run -137 inside --report "$REPORT" 'exec probe hog 256m'
	assert_verdict "$REPORT" .reason memory
}

@test "a deadline first asks every process to end" {
	# The traps have to be set by then, and gVisor takes seconds to start on an emulated host.
	run -124 sbx-gvisor 'do' --timeout $((PATIENCE / 20))s --grace 1m sh -c \
		'trap : TERM; (trap "echo asked; exit" TERM; echo ready; sleep 600 & wait) & wait; wait'
	assert_line ready
	assert_line asked
}

@test "files that are copied in show at once, and a living project gives its patch" {
	mkdir "$TEST_DIR/project"
	echo old >"$TEST_DIR/project/file"
	start_job --project "$TEST_DIR/project"
	run ! inside 'cat file added'
	echo new >"$TEST_DIR/added"
	sbx cp "$TEST_DIR/added" job:/workspace
	inside 'cat added >>file; rm added'
	sbx cp job:/workspace/file "$TEST_DIR/back"
	assert_equal "$(<"$TEST_DIR/back")" $'old\nnew'
	assert_equal "$(sbx diff job | tail -n 2)" $' old\n+new'
}

@test "the caller's files keep their offsets, and its pipes stay blocking" {
	printf '%s\n' one two >"$TEST_DIR/input"
	{
		read -r _ && echo before
		sbx-gvisor 'do' sh -c 'cat; echo aside >&2; echo again >/dev/stdout'
		echo after
	} <"$TEST_DIR/input" >"$TEST_DIR/output" 2>&1
	assert_equal "$(xargs <"$TEST_DIR/output")" 'before two aside again after'
	run sh -c 'flags() { grep flags /proc/$$/fdinfo/1; }; flags; sbx-gvisor do true; flags'
	assert_equal "${lines[1]}" "${lines[0]}"
}

@test "a shell in an exec's terminal follows its size, and interrupts only its job" {
	start_job
	run probe pty expect '$ ' send $'sh -c "echo \\$((6*7)); exec sleep 600"\n' expect 42 send $'\x03' expect '$ ' \
		resize 30 100 send $'until stty size | grep 30; do sleep 0.1; done; exit 3\n' -- sbx exec --tty job sh
	assert_failure 3
	assert_output --partial '30 100'
}

@test "an image runs as its user, and under writable root changes it and can commit it" {
	image_setup
	make_image image '{"User": "app"}' 'name one'
	run sbx-gvisor 'do' --image oci:image sh -c 'id -u; cat /name; ls /home/app && ! touch /name 2>/dev/null'
	assert_lines 1500 one
	detached job sbx --policy writable 'do' --isolation gvisor --detach --name job --image oci:image
	sbx exec --user 0 job sh -ec 'echo two >/name; chown 12:34 /name; echo kept >/tmp/file'
	run inside 'id -u; stat -c %u:%g /name /home/app; ! touch /name 2>/dev/null'
	assert_lines 1500 12:34 1500:1600
	sbx commit job "$REGISTRY/saved"
	run sbx --policy writable 'do' --image "$REGISTRY/saved" cat /name /tmp/file
	assert_lines two kept
}

@test "allowed domains are reached with their secret, and nothing else is" {
	requires path:/usr/bin/curl
	start_site
	KEY=$CANARY run sbx-gvisor 'do' --report "$REPORT" --allow-domain api.example.org --secret KEY@api.example.org sh -c '
		curl -s -H "X-Key: $KEY" https://api.example.org/hello; curl -s -o /dev/null -w "%{http_code}" http://example.org/'
	assert_lines 'hello from api.example.org' 403
	assert_site_saw "^443 GET /hello .*X-Key: $CANARY"
	assert_verdict "$REPORT" '[.denied.network.domains[].domain]' '["example.org"]'
}

@test "the mounts of a Pod work: a file in /dev, a directory behind a link, and one within another" {
	mkdir -p "$ROOTFS"/{run,var} "$TEST_DIR"/{secrets,volume}
	ln -s /run "$ROOTFS/var/run"
	echo token >"$TEST_DIR/secrets/token"
	install -m 666 /dev/null "$TEST_DIR/last-words"
	chmod 777 "$TEST_DIR/volume"
	config_bind "$TEST_DIR/last-words" /dev/termination-log
	config_bind "$TEST_DIR/secrets" /var/run/secrets ro
	config_bind "$TEST_DIR/volume" /volume
	config_bind "$TEST_DIR/secrets" /volume/inner ro
	run_bundle sbx-gvisor 'cat /var/run/secrets/token >/dev/termination-log && cp /volume/inner/token /volume'
	assert_success
	assert_equal "$(cat "$TEST_DIR/last-words" "$TEST_DIR/volume/token")" $'token\ntoken'
}

@test "a socket of the host's is reached only if it is shared by itself" {
	mkdir "$TEST_DIR/sockets"
	background probe listen unix "$TEST_DIR/sockets/one" >"$TEST_DIR/listener"
	eventually chmod 666 "$TEST_DIR/sockets/one"
	config_bind "$TEST_DIR/sockets" /sockets ro
	run_bundle sbx-gvisor 'probe connect unix /sockets/one'
	assert_failure
	assert_output --regexp '^E(PERM|CONNREFUSED)$'
	config_bind "$TEST_DIR/sockets/one" /one
	run_bundle sbx-gvisor 'probe connect unix /one'
	assert_lines ok
}

@test "without root, a sandbox lives and takes an exec" {
	use_rootless
	start_job --best-effort
	run inside 'uname -r; id -u; echo kept >file; cat file'
	assert_lines 4.4.0 10001 kept
}

@test "what gVisor cannot give is refused by run and by explain, and nothing runs" {
	local edit cause
	cp config.json "$TEST_DIR/plain.json"
	while IFS='|' read -r edit cause; do
		jq ".process.args = [\"echo\", \"it-ran\"] | $edit" "$TEST_DIR/plain.json" >config.json
		run sbx-gvisor run "$BUNDLE/"
		assert_refused '"gvisor" cannot' "$cause"
		refute_line it-ran
		run sbx-gvisor explain "$BUNDLE/"
		assert_refused "$cause"
	done <<-'END'
		.hooks.startContainer = [{path: "/bin/true"}]|hooks.startContainer
		.linux.sysctl["kernel.shmmax"] = "4096"|linux.sysctl
		.linux.personality.domain = "LINUX32"|linux.personality
		.process.apparmorProfile = "mine"|AppArmor
		.process.selinuxLabel = "system_u:system_r:container_t:s0"|SELinux
		del(.mounts[0])|/proc
	END
	cp "$TEST_DIR/plain.json" config.json
	run sbx-gvisor run --preserve-fds 1 "$BUNDLE/" 3</dev/null
	assert_refused gvisor --preserve-fds
	run sbx-gvisor 'do' --isolation native true
	assert_refused 'has chosen gvisor'
	start_job
	run sbx exec --user 5 job true
	assert_refused 'another user'
}

@test "an image cannot choose where gVisor's programs are mounted" {
	rmdir "$ROOTFS/dev"
	mkdir "$ROOTFS/elsewhere"
	ln -s elsewhere "$ROOTFS/dev"
	run_bundle sbx-gvisor 'echo it-ran'
	assert_refused 'must be a real directory'
}

@test "a runsc that is missing or fails is a failed set-up, and doctor says so" {
	run -125 env PATH=/nowhere "$SBX_GVISOR" --root "$STATE" 'do' --report "$REPORT" true
	assert_output --partial 'install the package runsc'
	assert_verdict "$REPORT" '[.isolation, .reason]' '["gvisor","setup-failed"]'
	mkdir "$TEST_DIR/broken"
	cp "$ROOTFS/bin/busybox" "$TEST_DIR/broken/runsc"
	PATH=$TEST_DIR/broken:$PATH run -125 sbx-gvisor 'do' --report "$REPORT" true
	assert_output --partial 'gVisor ended before it had started the program: runsc: applet not found'
	assert_verdict "$REPORT" .reason setup-failed
	PATH=$TEST_DIR/broken:$PATH run sbx doctor --json
	assert_json '.checks[] | select(.name == "gvisor").status' warning
}

@test "doctor verifies a sandbox behind gVisor" {
	run sbx-gvisor doctor --json
	assert_json '[.checks[] | select(.status == "failed")]' '[]'
	assert_json '[.checks[] | select(.name | IN("sandbox", "memory", "deadline")).status]' '["ok","ok","ok"]'
}
