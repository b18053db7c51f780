# The programs that agents run work in the default sandbox, and trip none of its refusals.
load ../lib/sbx

setup() {
	sbx_setup
	use_tool_rootfs
	config_bind "$SOURCE/tests/integration/workloads" /work-input ro
}

# run_workload SCRIPT: in bash, which stops at the first failure.
run_workload() {
	config_args bash -euo pipefail -c "$1"
	run sbx run --report "$TEST_DIR/report" --bundle "$BUNDLE" test
}

assert_nothing_denied() {
	assert_json .denied.syscalls '{}' "$(<"$TEST_DIR/report")"
}

@test "Python runs pytest, threads, multiprocessing, asyncio, sqlite and a local server" {
	run_workload 'cp /work-input/test_python.py . && python3 -m pytest -q'
	assert_success
	assert_output --partial '9 passed'
	assert_nothing_denied
}

@test "Node runs workers, children, a watcher and a local server" {
	run_workload 'node /work-input/node.js'
	assert_lines worker child watched 200
	# Some versions of libuv try io_uring first.
	assert_json '.denied.syscalls | del(.io_uring_setup)' '{}' "$(<"$TEST_DIR/report")"
}

@test "gcc builds with make, and AddressSanitizer finds an overrun and a leak" {
	run_workload '
		echo "int main(void) { return 0; }" >clean.c
		echo "int main(void) { return ((char *)__builtin_malloc(1))[1]; }" >overrun.c
		echo "int main(void) { for (int i = 0; i < 9; i++) { void *volatile p = __builtin_malloc(9); } }" >leak.c
		make -s -j2 CFLAGS="-w -fsanitize=address" clean overrun leak
		./clean
		gcc -static -o static clean.c && ./static
		{ ./overrun || ./leak || true; } 2>&1 | grep -o "ERROR: [A-Za-z]*: [a-z -]*[wsk]\b"'
	assert_lines 'ERROR: AddressSanitizer: heap-buffer-overflow on address' \
		'ERROR: LeakSanitizer: detected memory leaks'
	assert_nothing_denied
}

@test "git commits, stashes, merges, collects and clones" {
	run_workload '
		git config --global user.name sandbox && git config --global user.email sandbox@localhost
		git init -q -b main repo && cd repo
		echo one >a && git add a && git commit -qm one
		git checkout -qb topic && echo two >b && git add b && git commit -qm two
		echo three >>a && git stash -q
		git checkout -q main && git merge -q --no-ff -m merge topic && git gc -q
		git clone -q --no-local . ../copy && git -C ../copy rev-list --count HEAD'
	assert_lines 3
	assert_nothing_denied
}

@test "bash runs pipelines, jobs, here-documents and the everyday tools" {
	run_workload '
		seq 100 | sort -rn | tee >(wc -l >/dev/null) | sed -n 1p
		sleep 3600 & kill $! && wait $! 2>/dev/null || echo $?
		mkdir -p a/b && cat >a/b/c <<<text && cp -a a d && tar czf d.tgz d && tar xzOf d.tgz
		timeout 0.1 sleep 3600 || echo $?
		mkfifo pipe && flock lock nice ps -o comm= -p $$
		ip -brief address show lo | grep -o 127.0.0.1'
	assert_lines 100 143 text 124 bash 127.0.0.1
	assert_nothing_denied
}
