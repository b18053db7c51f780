#!/usr/bin/env bats
# Kinds of fault that users have reported against other runtimes: mounts, and the modes of what a runtime makes.

load ../lib/sbx

# config_tmpfs DESTINATION [OPTION...]
config_tmpfs() {
	config --arg at "$1" --arg options "${*:2}" \
		'.mounts += [{destination: $at, type: "tmpfs", source: "tmpfs", options: ($options | split(" "))}]'
}

@test "the caller's umask changes the mode of nothing that the runtime makes" {
	echo bound >"$TEST_DIR/file"
	rmdir "$ROOTFS"/{dev,proc,sys}
	config_bind "$TEST_DIR/file" /new/parent/file
	config '.process.user = {uid: 1234, gid: 1234} | .process.cwd = "/work/here" |
		.linux.devices = [{path: "/dev/sub/zero", type: "c", major: 1, minor: 5, fileMode: 438}]'
	config_script 'cat /new/parent/file; stat -c %a /new /new/parent /work /work/here /dev/sub /dev/sub/zero \
		/dev/null /dev/tty /dev/pts/ptmx /dev/shm | xargs'
	for mask in 077 007 000; do
		rm -rf "$ROOTFS"/{new,work}
		run sh -c "umask $mask; exec sbx-oci run test"
		assert_lines bound '755 755 755 755 755 666 666 666 666 1777'
	done
}

@test "a mount on a dangling link lands where the link points, inside the root" {
	echo bound >"$TEST_DIR/zone"
	ln -s /usr/share/zones/here "$ROOTFS/etc/localtime"
	ln -s ../../../var/second "$ROOTFS/etc/first"
	ln -s third/deep "$ROOTFS/etc/chain" && ln -s /opt/end "$ROOTFS/etc/third"
	config_bind "$TEST_DIR/zone" /etc/localtime ro
	config_bind "$TEST_DIR/zone" /etc/first/below ro
	config_tmpfs /etc/chain
	run_oci 'cat /etc/localtime /usr/share/zones/here /var/second/below; stat -fc %T /opt/end/deep'
	assert_lines bound bound bound tmpfs
}

@test "a destination is taken from the root however it is spelt, and a source from the bundle" {
	echo bound >"$BUNDLE/file"
	config '.process.cwd = "/tmp"'
	for destination in plain ./dot/file //double//file /tmp/../parent '/a b,c:d'; do
		config_bind file "$destination" ro
	done
	config_tmpfs slash/
	cd /
	run_oci 'cat /plain /dot/file /double/file /parent "/a b,c:d" | xargs; grep -c " /slash " /proc/mounts'
	assert_lines 'bound bound bound bound bound' 1
}

@test "a bind follows a linked source, needs no type, and takes a socket or a FIFO" {
	echo bound >"$TEST_DIR/file"
	ln -s file "$TEST_DIR/link"
	mkfifo "$TEST_DIR/fifo"
	background probe listen unix "$TEST_DIR/socket" >"$TEST_DIR/server"
	wait_for_text "$TEST_DIR/server" listening
	for name in link fifo socket; do config_bind "$TEST_DIR/$name" /$name; done
	config '.mounts[-3].type = "none" | del(.mounts[-2].type)'
	run_oci 'cat /link; stat -c %F /fifo; probe connect unix /socket'
	assert_lines bound fifo ok
}

@test "a tmpfs is 1777 on a new directory, keeps the mode of an old one, and obeys mode=" {
	mkdir -m 750 "$ROOTFS"/{old,told}
	mkdir -m 1775 "$ROOTFS/sticky"
	config_tmpfs /new
	config_tmpfs /old
	config_tmpfs /sticky
	config_tmpfs /told mode=711 uid=7 gid=8
	run_oci 'stat -c "%a %u:%g" /new /old /sticky /told'
	assert_lines '1777 0:0' '750 0:0' '1775 0:0' '711 7:8'
}

@test "tmpcopyup keeps content, modes, owners and links, and can end read-only" {
	local tree=$ROOTFS/run
	mkdir -p "$tree/server/deep"
	echo text >"$tree/server/deep/file"
	ln -s /nowhere "$tree/link"
	chown -h 1234:55 "$tree"/{link,server,server/deep/file}
	chmod 777 "$tree/server" && chmod 2755 "$tree/server/deep" && chmod 4766 "$tree/server/deep/file"
	config_tmpfs /run tmpcopyup ro
	config_script 'cd /run; stat -c "%a %u:%g" server server/deep server/deep/file link; cat server/deep/file
		readlink link; stat -fc %T .; probe syscall mkdirat -100 server/new 0; true'
	run sh -c 'umask 077; exec sbx-oci run test'
	assert_lines '777 1234:55' '2755 0:0' '4766 1234:55' '777 1234:55' text /nowhere tmpfs EROFS
}

@test "a read-only /dev is sealed only after its nodes, links and submounts are there" {
	config '(.mounts[] | select(.destination == "/dev") | .options) += ["ro"] |
		.linux.devices = [{path: "/dev/extra", type: "c", major: 1, minor: 5}]'
	run_oci 'stat -Lc %F /dev/null /dev/ptmx /dev/extra | uniq; readlink /dev/fd; echo >/dev/null
		probe syscalls mkdirat,-100,/dev/new,0 mkdirat,-100,/dev/shm/new,0'
	assert_lines 'character special file' /proc/self/fd 'mkdirat,-100,/dev/new,0 EROFS' 'mkdirat,-100,/dev/shm/new,0 ok'
}

@test "a read-only /dev still gets a console" {
	config '(.mounts[] | select(.destination == "/dev") | .options) += ["ro"] | .process.terminal = true'
	config_script 'stat -c %t /dev/console'
	run probe pty -- sbx-oci run test
	assert_lines 88
}

@test "of two mounts on one destination the later is seen, and a later parent hides a child" {
	config_tmpfs /same mode=700
	config_tmpfs /same mode=711
	config_tmpfs /parent/child
	config_tmpfs /parent
	run_oci 'stat -c %a /same; ls -A /parent'
	assert_lines 711
}

@test "masked and read-only paths that do not exist are passed over and not created" {
	config '.linux.maskedPaths += ["/absent", "/etc/passwd/below"] | .linux.readonlyPaths += ["/absent/too"]'
	run_oci 'ls / | xargs'
	assert_lines 'bin dev etc proc root sys tmp'
}

@test "the bundle and the root may be links, and their paths may hold spaces" {
	mv "$ROOTFS" "$TEST_DIR/real root"
	ln -s '../real root' "$ROOTFS"
	ln -s bundle "$TEST_DIR/linked bundle"
	config_args echo started
	run sbx-oci run --bundle '../linked bundle/' test
	assert_lines started
}
