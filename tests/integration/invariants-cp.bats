#!/usr/bin/env bats
# Whatever a workload leaves in its files, sbx cp stays inside the container and within bounds.

load ../lib/sbx

setup() {
	sbx_setup
	make_canary
	chmod -R a+w "$CANARY"
	remember_canary
	mkdir -m 755 guarded
	config_bind guarded /guarded
	start_sandbox job
}

inside() {
	sbx exec job sh -ec "cd /workspace; $1"
}

@test "copying out follows no link to the host" {
	inside "ln -s $CANARY/file absolute; ln -s ../../../canary/file relative; ln -s $CANARY dir
		ln -s /proc/1/root$CANARY/file magic; echo own >real; ln -s /workspace/real within"
	for name in absolute relative dir dir/file magic; do
		run sbx cp "job:/workspace/$name" out
		assert_failure
		assert [ ! -e out ]
	done
	sbx cp job:/workspace/within out
	assert_equal "$(<out)" own

	run sbx cp job:/workspace all
	assert_success
	assert_output --partial 'left out 5 links'
	assert_equal "$(ls -A all)" real
}

@test "copying in follows no link to the host" {
	mkdir -p tree/dir
	echo new | tee tree/file >tree/dir/file
	inside "ln -s $CANARY/file file; ln -s $CANARY dir"
	for destination in file dir dir/file; do
		run sbx cp tree/file "job:/workspace/$destination"
		assert_failure
	done
	run sbx cp tree/dir job:/workspace
	assert_refused 'not a directory'
	sbx cp tree/file job:/workspace
	assert_equal "$(inside 'stat -c %F file')" 'regular file'
	assert_canary_unchanged
}

@test "copying in writes nowhere that the workload could not" {
	touch file
	inside 'ln -s /guarded in'
	run sbx cp file job:/workspace/in/
	assert_refused 'permission denied'
	assert_equal "$(ls -A guarded)" ''
}

@test "the kernel's own files are not read for the workload" {
	inside 'ln -s /proc/1/environ result'
	run sbx cp job:/workspace/result out
	assert_refused "the kernel's own files"
	sbx cp job:/ whole
	assert [ -f whole/bin/busybox -a ! -e whole/proc -a ! -e whole/sys ]
}

@test "nothing is written through a link at the destination" {
	inside 'mkdir dir; echo new | tee soft hard >dir/file'
	mkdir out
	ln -s "$CANARY/file" out/soft
	ln "$CANARY/file" out/hard
	ln -s "$CANARY" out/dir
	sbx cp job:/workspace/soft out
	sbx cp job:/workspace/hard out
	run sbx cp job:/workspace/dir out
	assert_refused 'not a directory'
	run cat out/soft out/hard "$CANARY/file"
	assert_lines new new canary
}

@test "only plain files and directories come out, with no set-ID bit" {
	inside 'touch setid open shut; chmod 6755 setid; chmod 666 open; chmod 0 shut; mkdir -m 3777 dir; mkfifo fifo'
	sbx cp job:/workspace out
	run bash -c 'cd out && stat -c "%n %a %u" *'
	assert_lines 'dir 755 0' 'open 644 0' 'setid 755 0' 'shut 600 0'
}

@test "holes, hard links and depth do not get past the bounds" {
	inside 'mkdir sparse linked; truncate -s 2G sparse/file
		head -c 600000 /dev/zero >linked/a; ln linked/a linked/b; mkdir -p deep/$(seq -s / 200)'
	run sbx cp job:/workspace/sparse out
	assert_refused 'sparse/file: more than 1073741824 bytes'
	run sbx cp --max-size 1m job:/workspace/linked out
	assert_refused 'more than 1048576 bytes'
	run sbx cp job:/workspace/deep out
	assert_refused 'more than 128 levels'
	assert [ "$(du -sk out | cut -f1)" -lt 2000 ]
}
