# A virtual machine, emulated. A boot takes seconds, so a test should have one at most.
[[ -n ${VM_PATIENCE:-} ]] || export VM_PATIENCE=$((PATIENCE * 3))
PATIENCE=$VM_PATIENCE
WALL_OPTIONS=(--policy "$FIXTURES/vm.json")

# The table's tests of what the outer sandbox gives, or vm-guest.bats also sees. Only the suite vm-full boots for them.
BY_NAME='other files|allowlist|truncated|CPU limit|open files|shared directory|another root|an image is|a project|a disk|explain'

# vm_policy [JQ_FILTER]: prints a policy for the test's kernel and virtiofsd.
vm_policy() {
	jq -n '{extends: "vm", vm: {kernel: "\(env.MICROVM)/vmlinux", virtiofsd: "\(env.MICROVM)/virtiofsd",
		bootTimeout: "10m", unsafeEmulation: true}} | '"${1:-.}"
}

needs_machine() {
	requires arch:x86_64 command:qemu-system-x86_64
}

# Within an emulated host a boot takes ten minutes, so there only vm-docker.bats has one.
needs_boot() {
	needs_machine
	requires no-guest
}

wall_setup() {
	needs_boot
	[[ -n ${EVERY_BOOT:-} || ! $BATS_TEST_DESCRIPTION =~ $BY_NAME ]] || skip 'boots only in the suite vm-full'
	vm_policy >"$FIXTURES/vm.json"
}
