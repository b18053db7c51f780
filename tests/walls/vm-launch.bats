# What the virtual machine's wall does without a boot: its refusals, and a guest that hangs, dies or lies.
load ../lib/sbx
load vm

setup() {
	sbx_setup
	needs_machine
	REPORT=$TEST_DIR/report
	use_policy "$(vm_policy)"
}

in_vm() {
	run sbx --policy "$POLICY" 'do' --report "$REPORT" "$@"
}

# guest_does PYTHON [JQ_FILTER]: puts a program in QEMU's place. It runs PYTHON, and then waits for ever.
guest_does() {
	mkdir -p "$TEST_DIR/monitor"
	cat >"$TEST_DIR/monitor/qemu" <<-END
		#!/usr/bin/python3
		import os, re, signal, struct, sys
		BOOTED, STARTED, ENDED = 7, 8, 9
		ports = dict(re.findall(r"id=(\w+),fd=(\d+)", " ".join(sys.argv)))
		def write(port, data): os.write(int(ports[port]), data)
		def tell(kind, output=0): write("port3", struct.pack("IIQQ", kind, 0, output, 0))
		def start(): tell(BOOTED); tell(STARTED)
		def end(status, output=b"", rest=b"\0"):
		    write("port1", output); tell(ENDED, len(output)); write("port3", struct.pack("i", status) + (rest * 20000)[:20000])
		$1
		signal.pause()
	END
	chmod +x "$TEST_DIR/monitor/qemu"
	use_policy "$(vm_policy ".vm.qemu = \"$TEST_DIR/monitor/qemu\" | ${2:-.}")"
}

# hiding PATH COMMAND...: runs COMMAND where PATH, if the host has it, is a file that cannot be written to.
hiding() {
	touch "$TEST_DIR/empty"
	unshare --mount sh -c '[ ! -e "$1" ] || mount --bind -o ro "$TEST_DIR/empty" "$1"; shift; exec "$@"' - "$@"
}

@test "a part that is missing is named, and nothing else is used in its place" {
	use_policy "$(vm_policy 'del(.vm.unsafeEmulation)')"
	run -125 hiding /dev/kvm sbx --policy "$POLICY" 'do' echo it-ran
	assert_refused 'the isolation "vm" needs KVM' /dev/kvm
	use_policy "$(vm_policy 'del(.vm.kernel)')"
	run -125 unshare --mount sh -c '[ ! -d /boot ] || mount -t tmpfs tmpfs /boot; sbx --policy "$0" do echo it-ran' "$POLICY"
	assert_refused 'install the package linux-image-cloud-amd64' vm.kernel
	use_policy "$(vm_policy '.vm.virtiofsd = "/no/such"')"
	in_vm echo it-ran
	assert_refused 'vm.virtiofsd: /no/such: no such file'
	assert_verdict "$REPORT" '[.isolation, .reason]' '["vm","setup-failed"]'
	use_policy "$(vm_policy '.vm.qemu = "/etc/passwd"')"
	in_vm echo it-ran
	assert_refused 'vm.qemu: /etc/passwd is not a file that any user may execute'
}

@test "QEMU opens the host's /dev/kvm, and does not emulate when that is of no use" {
	use_policy "$(vm_policy 'del(.vm.unsafeEmulation)')"
	run -125 unshare --mount sh -c 'mount -t tmpfs tmpfs /dev && mknod -m 666 /dev/null c 1 3 && mknod -m 600 /dev/kvm c 1 7 &&
		sbx --policy "$0" do echo it-ran' "$POLICY"
	# Its words for a device that opens, and does not answer as KVM.
	assert_output --partial 'kvm version too old'
}

@test "what a guest cannot give is refused" {
	local edit words
	use_policy "$(vm_policy '.network.mode = "engine"')"
	run sbx --policy "$POLICY" run "$BUNDLE"
	assert_refused 'the isolation "vm" cannot attach a network'
	use_policy "$(vm_policy '.limits.memory = "none"')"
	in_vm true
	assert_refused 'without a memory limit'
	use_policy "$(vm_policy)"
	in_vm --allow-domain example.org true
	assert_refused 'cannot reach a domain'
	run sbx --policy "$POLICY" run --preserve-fds 1 "$BUNDLE" 3</dev/null
	assert_refused 'cannot pass descriptors on'
	cp config.json "$TEST_DIR/clean.json"
	while IFS='#' read -r edit words; do
		jq "$edit" "$TEST_DIR/clean.json" >config.json
		run sbx-vm run "$BUNDLE"
		assert_refused 'the isolation "vm" cannot' "$words"
	done <<-'END'
		.hooks.startContainer = [{path: "/bin/true"}]#startContainer
		.linux.devices = [{path: "/dev/fifo", type: "p"}]#linux.devices
		del(.mounts[] | select(.destination == "/dev"))#a tmpfs on /dev
		.mounts += [{destination: "/proc/meminfo", source: "/etc/passwd", options: ["bind", "ro"]}]#under /proc
	END
}

@test "explain names the wall and the machine's size, and says when it is emulated" {
	run sbx-vm explain --json "$BUNDLE"
	assert_protection isolation policy 'vm (experimental), under KVM'
	assert_protection machineMemory policy '656MiB for the guest; 1360MiB on the host, with QEMU and the files'
	run sbx --policy "$POLICY" explain --json "$BUNDLE"
	assert_protection isolation policy 'vm (experimental), emulated, which is unsafe'
}

@test "the manual's policy chooses the kernel of sbx-vm" {
	use_policy_directory
	sed -n '/^```json/,/^```$/ { /^```/!p }' "$SOURCE/docs/vm.md" >"$POLICIES/vm.json"
	run sbx policy show vm
	assert_json '[.isolation, .vm.kernel, .vm.bootTimeout]' '["vm","/opt/guest/vmlinuz","10s"]'
}

@test "a kernel that QEMU cannot load is a failed set-up, in QEMU's words" {
	echo text >"$TEST_DIR/kernel"
	use_policy "$(vm_policy ".vm.kernel = \"$TEST_DIR/kernel\"")"
	in_vm true
	assert_failure 125
	assert_output --regexp 'the virtual machine did not boot: qemu.*kernel'
	assert_verdict "$REPORT" .reason setup-failed
}

@test "a guest that hangs ends at the boot timeout, which doctor reports, or at the deadline" {
	guest_does 'write("console", b"KVM internal error\n")' '.vm.bootTimeout = "300ms"'
	in_vm true
	assert_failure 125
	assert_output --partial 'did not boot within 300ms (vm.bootTimeout)'
	assert_verdict "$REPORT" .reason setup-failed
	run -1 sbx --policy "$POLICY" doctor
	assert_line --regexp '^failed +sandbox .*did not boot within 300ms'

	for stage in pass 'start()'; do
		guest_does "$stage"
		in_vm --timeout 500ms --grace 100ms true
		assert_failure 124
		assert_verdict "$REPORT" '[.reason, .denied.syscalls, .peakPids]' '["timeout",null,null]'
	done
}

@test "a guest that dies, or makes no sense, is said to have" {
	guest_does 'start(); write("console", b"noise\nKernel panic - \033[2J\n"); sys.exit()'
	in_vm true
	assert_failure 137
	assert_output 'sbx: the virtual machine stopped before the program had ended: Kernel panic - \x1b[2J'
	assert_verdict "$REPORT" '.error | startswith("the virtual machine stopped")' true
	for nonsense in 'tell(99)' 'tell(STARTED)' 'end(signal.SIGSTOP)' 'end(0x137f)' 'end(-1)'; do
		guest_does "start(); $nonsense"
		in_vm true
		assert_failure 137
		assert_output --partial 'sent a message that makes no sense'
	done
	guest_does 'end(0)'
	in_vm true
	assert_failure 125
	assert_verdict "$REPORT" .reason setup-failed
}

@test "what was seen outside wins over the guest's account" {
	guest_does 'start(); end(0, rest=b"\x7f")'
	in_vm true
	assert_success
	assert_verdict "$REPORT" '[.reason, .peakPids, .maxRssBytes, .denied[], .limitsHit, .cpuSeconds > 0]' \
		'["exited",null,null,null,null,[],true]'
	# The guest's kernel has killed a child for memory, and the program has gone on to exit.
	guest_does 'start(); end(3 << 8, rest=bytes(8 + 512 + 4) + struct.pack("Q", 1) + bytes(20000))'
	in_vm true
	assert_verdict "$REPORT" '[.reason, .exitCode, .limitsHit]' '["exited",3,["memory"]]'
	guest_does 'start(); end(0, b"x" * 5000)'
	in_vm --max-output 1k true
	assert_verdict "$REPORT" '[.reason, .limitsHit]' '["output",["output"]]'
	guest_does 'start(); hog = b"x" * (1 << 30)'
	in_vm --memory 16m true
	assert_failure 137
	assert_verdict "$REPORT" .reason memory
}

@test "QEMU is in a sandbox of its own, with nothing of the image's, and shares no procfs" {
	echo image >"$ROOTFS/etc/ld.so.preload"
	echo canary >"$TEST_DIR/canary"
	config '.process.env += ["LD_PRELOAD=/image.so"]'
	guest_does "
status = dict(line.split(':\t', 1) for line in open('/proc/self/status').read().splitlines())
mounts = [line.split() for line in open('/proc/self/mounts')]
facts = [os.getuid(), int(status['CapBnd'], 16), status['NoNewPrivs'], status['Seccomp'], 'LD_PRELOAD' in os.environ,
    *map(os.path.exists, ['/etc/ld.so.preload', '/machine/sandbox/etc/ld.so.preload', '$TEST_DIR/canary']),
    os.access('/', os.W_OK), os.access('/machine', os.W_OK), os.access(f'/proc/{os.getppid()}/fd', os.R_OK),
    [mount[1] for mount in mounts if mount[2] in ('proc', 'sysfs') and mount[1].startswith('/machine')]]
start(); end(0, ' '.join(map(str, facts)).encode())"
	run sbx --policy "$POLICY" run "$BUNDLE"
	assert_lines '10001 0 1 2 False False True False False False False []'
}

# Without that, programs in the guest crash under QEMU 10 once a page of code is used again.
@test "an emulated guest clears each page that it allocates" {
	guest_does "start(); end(0, sys.argv[sys.argv.index('-append') + 1].encode())"
	in_vm true
	assert_success
	assert_output --partial ' init_on_alloc=1 '
}
