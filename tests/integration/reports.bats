#!/usr/bin/env bats
# Kinds of fault that users have reported against other runtimes: who the process is and what it starts with.

load ../lib/sbx

as_app() {
	config '.process.user = {uid: 1234, gid: 1234}'
}

# install_script PATH TEXT [MODE]: a program in the root file system that prints TEXT.
install_script() {
	printf '#!/bin/sh\necho %s\n' "$2" | install -D -m "${3:-755}" /dev/stdin "$ROOTFS$1"
}

@test "HOME comes from the first entry for the uid in the container's passwd" {
	printf '%s\n' '# comment' '' 'broken' 'big:x:12345:1::/wrong:/bin/sh' 'group:x:1:1234::/wrong:/bin/sh' \
		'app:x:1234:1234:A, B:/srv/my app:/bin/sh' 'again:x:1234:1234::/wrong:/bin/sh' >"$ROOTFS/etc/passwd"
	as_app
	run_oci 'echo "$HOME"'
	assert_lines '/srv/my app'
}

@test "HOME is found through a linked passwd, after a huge line, with no final newline" {
	{
		printf 'long:x:7:7:%s:/:/bin/sh\n' "$(seq -s , 30000)"
		printf 'app:x:1234:1234::/srv/app:/bin/sh'
	} >"$ROOTFS/accounts"
	ln -sf /accounts "$ROOTFS/etc/passwd"
	as_app
	run_oci 'echo "$HOME"'
	assert_lines /srv/app
}

@test "HOME comes from a passwd that is mounted, not from the one beneath it" {
	echo 'app:x:1234:1234::/mounted:/bin/sh' >"$TEST_DIR/passwd"
	config_bind "$TEST_DIR/passwd" /etc/passwd ro
	as_app
	run_oci 'echo "$HOME"'
	assert_lines /mounted
}

@test "HOME is / for an unknown user and without a passwd" {
	as_app
	run_oci 'echo "${HOME-unset}"'
	assert_lines /
	rm -r "${ROOTFS:?}/etc"
	config '.process.user = {uid: 0, gid: 0}'
	run_oci
	assert_lines /
}

@test "the environment is the config's, byte for byte, plus HOME" {
	config '.process.env = ["PATH=/bin", "EMPTY=", "EQUALS=a=b", "LINES=one\ntwo", "TEXT=é \"$x\" \\", "odd.name=1"]'
	config_args env
	LEAK=1 run_oci
	assert_lines PATH=/bin EMPTY= EQUALS=a=b LINES=one two 'TEXT=é "$x" '\\ odd.name=1 HOME=/root
}

@test "a HOME in the config is kept, and the last of two values of a variable counts" {
	config '.process.env = ["PATH=/nowhere", "HOME=/mine", "A=1", "PATH=/bin", "A=2"]'
	config_args env
	run_oci
	assert_equal "$(sort <<<"$output" | xargs)" 'A=2 HOME=/mine PATH=/bin'
}

@test "arguments arrive as they are, empty ones too" {
	config_args printf '<%s>' '' 'a b' $'\t' -- '$HOME' 'é'
	run_oci
	assert_lines $'<><a b><\t><--><$HOME><é>'
}

@test "groups are those of the config, whatever the group file and the caller have" {
	echo "staff:x:4000:$(seq -s , -f member%g 9000),app"$'\nother:x:5000:app\n4001:x:9:' >"$ROOTFS/etc/group"
	echo 'app:x:1234:77::/:/bin/sh' >"$ROOTFS/etc/passwd"
	config '.process.user = {uid: 1234, gid: 1234, additionalGids: [4001, 4000]}'
	config_script 'grep -E "^(Uid|Gid|Groups)" /proc/self/status | xargs'
	run setpriv --groups 11,12 sbx-oci run test
	assert_lines 'Uid: 1234 1234 1234 1234 Gid: 1234 1234 1234 1234 Groups: 4000 4001'

	as_app
	run setpriv --groups 11,12 sbx-oci run test
	assert_output --regexp 'Groups:$'
}

@test "IDs above 2^31 and thousands of groups work" {
	config '.process.user = {uid: 4294967294, gid: 2147483648, additionalGids: [range(1; 5001)]}'
	run_oci 'id -u; id -g; grep ^Groups /proc/self/status | wc -w'
	assert_lines 4294967294 2147483648 5001
}

@test "the umask is the config's, even 0, and otherwise 022 whatever the caller's is" {
	local wanted
	config_script umask
	for wanted in null:0022 0:0000 63:0077; do
		config ".process.user.umask = ${wanted%:*}"
		run sh -c 'umask 027; exec sbx-oci run test'
		assert_lines "${wanted#*:}"
	done
}

@test "no signal that the caller ignores or blocks stays so" {
	config_args grep -E '^Sig(Blk|Ign)' /proc/self/status
	run env --ignore-signal=PIPE,HUP,INT,USR1,CHLD,RTMAX --block-signal=TERM,USR2,RTMIN sbx-oci run test
	assert_lines $'SigBlk:\t0000000000000000' $'SigIgn:\t0000000000000000'
}

@test "a caller that ignores SIGCHLD still gets the exit status and the hooks' results" {
	config '.hooks.createRuntime = [{path: "/bin/true"}]'
	config_script 'exit 7'
	run -7 env --ignore-signal=CHLD sbx-oci run test
}

@test "a user who is not root can reopen stdio that is a pipe" {
	as_app
	config_script 'cat /dev/stdin >/dev/stdout; echo err >/dev/stderr'
	run bash -c 'echo in | sbx-oci run test 2>&1 | cat'
	assert_lines in err
}

@test "the caller's /dev/null keeps its owner and mode" {
	mknod -m 666 "$TEST_DIR/null" c 1 3
	as_app
	config_args true
	sbx-oci run test <>"$TEST_DIR/null" >&0 2>&0
	assert_equal "$(stat -c '%u:%g %a' "$TEST_DIR/null")" '0:0 666'
}

@test "a caller with stdin closed gives the container no stray descriptor in its place" {
	config_script 'readlink /proc/self/fd/0; cat'
	run sh -c 'exec sbx-oci run test <&-'
	assert_lines /dev/null
}

@test "a missing cwd is created, also on a tmpfs and behind a link" {
	as_app
	config '.process.cwd = "/not/there"'
	run_oci 'pwd; stat -c "%a %u" /not .'
	assert_lines /not/there '755 0' '755 0'

	ln -s /dev/shm "$ROOTFS/link"
	config '.process.cwd = "/link/a b/"'
	run_oci 'pwd -P'
	assert_lines '/dev/shm/a b'
}

@test "a cwd that only root or only the user may enter works" {
	install -d -m 700 "$ROOTFS/roots"
	install -d -m 700 -o 1234 "$ROOTFS/users"
	as_app
	for cwd in /roots /users; do
		config ".process.cwd = \"$cwd\""
		run_oci 'readlink /proc/self/cwd'
		assert_lines $cwd
	done
}

@test "a cwd that is relative or a file is refused" {
	for cwd in tmp /etc/passwd; do
		config ".process.cwd = \"$cwd\""
		run_oci 'echo started'
		assert_failure
		assert_output --regexp '[cC]wd'
	done
}

@test "a program with a slash is found from the cwd and never in PATH" {
	install_script /app/sub/tool found
	install_script /bin/sub/tool wrong
	config '.process.cwd = "/app"'
	for program in sub/tool ./sub/tool ../app/sub/tool; do
		config_args $program
		run_oci
		assert_lines found
	done
}

@test "the search of PATH passes over what the user cannot execute" {
	mkdir -p "$ROOTFS/directory/tool" "$ROOTFS/dangling"
	ln -s /nowhere "$ROOTFS/dangling/tool"
	install_script /plain/tool wrong 644
	install_script /private/tool wrong 700
	install_script /last/tool found
	as_app
	config '.process.env = ["PATH=/missing:/etc/passwd:/directory:/dangling:/plain:/private:/last/"]'
	config_args tool
	run_oci
	assert_lines found
}

@test "a program that is missing, not executable or a directory fails create, in the words that engines match" {
	install_script /plain wrong 644
	for case in 'absent:executable file not found' '/absent:no such file or directory' \
		'/plain:permission denied' '/etc:permission denied'; do
		config_args "${case%%:*}"
		run create_oci test
		assert_refused "${case%%:*}" "${case#*:}"
	done
}

@test "a script whose interpreter is missing is reported, not passed over in silence" {
	printf '#!/no/shell\n' | install /dev/stdin "$ROOTFS/script"
	config_args /script
	run_oci
	assert_refused /script 'no such file or directory'
}

@test "exec gets its own user's HOME and the container's environment and cwd" {
	echo 'app:x:1234:1234::/srv/app:/bin/sh' >>"$ROOTFS/etc/passwd"
	config '.process.cwd = "/tmp" | .process.env += ["A=1", "B=1"]'
	start_oci test
	run sbx-oci exec --user 1234:55 --env B=2 test sh -c 'echo $HOME $PWD $A $B $(id -u) $(id -G) $(umask)'
	assert_lines '/srv/app /tmp 1 2 1234 55 0022'
}
