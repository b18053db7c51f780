# The command line as a whole: help, the version, and how errors reach people and engines.
load ../lib/sbx

commands() {
	sbx --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

@test "--version has the three lines that Docker reads" {
	run sbx-oci --version
	assert_success
	assert_output --regexp $'^sbx version [0-9.]+\ncommit: [0-9a-z]+\nspec: 1\\.[0-9.]+$'
}

@test "every command's help has a usage line and an example of that command" {
	local command
	assert [ "$(commands | wc -l)" -ge 9 ]
	assert_equal "$(commands | sort | uniq -d)" ''
	for command in $(commands); do
		run sbx "$command" --help
		assert_success
		assert_line --index 0 --partial "Usage: sbx $command "
		assert_output --regexp "Examples:.*sbx( [^ ]+)* $command"
		assert_output "$(sbx help "$command")"
	done
}

@test "a mistyped command or flag gets a suggestion, and runc's exit status" {
	run -3 sbx craete test
	assert_output 'sbx: unknown command "craete"; did you mean "create"?'
	run -1 sbx delete --froce test
	assert_output 'sbx: flag provided but not defined: -froce; did you mean --force?'
	run -1 sbx exec
	assert_output --partial '"exec" requires a minimum of 1 argument(s)'
}

@test "in a sandbox a missing program gives 127 and a bad one 126, while sbx-oci fails as runc does" {
	start_sandbox live
	run -127 sbx exec live absent
	run -126 sbx exec live /etc/passwd
	config_args absent
	run -127 sbx run "$BUNDLE"
	run -1 sbx-oci run "$BUNDLE"
	run -1 sbx create test
	config_args /etc
	run -126 sbx run "$BUNDLE"
}

@test "an error goes to the log as one JSON record, and to standard error" {
	run -1 --separate-stderr sbx --log "$TEST_DIR/log" --log-format json state absent
	assert_output ''
	assert_regex "$stderr" 'container does not exist'
	assert_json '[.level, (.msg | test("container does not exist")), (.time | test("^20..-..-..T.*Z$"))]' \
		'["error",true,true]' "$(<"$TEST_DIR/log")"
}

@test "a wrong command line reaches the log too, and its control characters stay text" {
	run -1 sbx --log "$TEST_DIR/log" --log-format=json state $'--\e[2J\n' test
	assert_output 'sbx: flag provided but not defined: -\x1b[2J\x0a'
	assert_json .level error "$(<"$TEST_DIR/log")"
}

@test "checkpoint and restore fail, even when asked for help" {
	local words
	for words in 'checkpoint test' 'checkpoint --help' 'restore --image-path x test' 'restore -h' 'help restore'; do
		# shellcheck disable=SC2086 # the words are to be split
		run sbx $words
		assert_refused 'checkpoint and restore are not supported'
	done
}

@test "output that cannot be written is an error" {
	run -1 sh -c 'sbx list >/dev/full'
	assert_output 'sbx: write to standard output: no space left on device'
}

@test "a closed standard stream is /dev/null, and not a file of sbx's" {
	config_script 'read -r line; echo "$? $(stat -Lc %t:%T /proc/$$/fd/0 /proc/$$/fd/2 | xargs)"'
	run sh -c 'sbx-oci run test <&- 2>&-'
	assert_lines '1 1:3 1:3'
}

@test "sbx needs no environment" {
	config_args echo ran
	run env -i XDG_RUNTIME_DIR= "$SBX_OCI" --root "$STATE" run test
	assert_lines ran
}

@test "the policy comes from --policy, or else from the program's name" {
	config_args id -u
	run sbx run "$BUNDLE"
	assert_lines 10001
	run sbx-oci run "$BUNDLE"
	assert_lines 0
	run sbx-oci run --policy sandbox "$BUNDLE"
	assert_lines 10001
	ln -s "$SBX" "$TEST_DIR/sbx-absent"
	run "$TEST_DIR/sbx-absent" --root "$STATE" run "$BUNDLE"
	assert_refused absent
}
