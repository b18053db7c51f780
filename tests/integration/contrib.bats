#!/usr/bin/env bats
# The examples that a newcomer runs first.

load ../lib/sbx

setup() {
	sbx_setup
	requires path:/usr/bin/python3
}

@test "the tour finds what it expects of a sandbox" {
	run sbx 'do' --in "$SOURCE/contrib/tour.py" python3 /work-input/tour.py
	assert_success
	assert_line --regexp '^  can +write and run a script +hello from /workspace$'
	assert_line --regexp '^  cannot +write to the system +Read-only file system$'
	assert_line --regexp '^  cannot +take a gigabyte'
}

@test "the harness tells each snippet's fate, whatever it prints or exits with" {
	echo 'print(6 * 7)' >good.py
	echo 'print("{\"reason\": \"timeout\"}"); raise SystemExit(124)' >forged.py
	echo 'while True: print("y" * 1000)' >flood.py
	echo 'import os; os.fork() or bytes([1]) * 2**30; os.wait()' >child.py
	run -1 "$SOURCE/contrib/harness/harness.py" --timeout "$PATIENCE" --jobs 4 {good,forged,flood,child}.py
	assert_json '[.file, .ok, .report.reason, .report.limitsHit]' '["good.py",true,"exited",[]]
["forged.py",false,"exited",[]]
["flood.py",false,"output",["output"]]
["child.py",false,"exited",["memory"]]'
	assert_json .stdout 42 "${lines[0]}"

	echo 'while True: pass' >loop.py
	run -1 "$SOURCE/contrib/harness/harness.py" --timeout 300ms loop.py
	assert_json .report.reason timeout
}

@test "the harness tells sbx's failure from a snippet's" {
	echo 'print(1)' >good.py
	run -2 "$SOURCE/contrib/harness/harness.py" --timeout never good.py
	assert_output --partial 'expected a time'
}
