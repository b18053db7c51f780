# The suites, and how each one runs. A suite is a command that prints TAP.

# A test costs ten times as much in the emulated guest, so that repeats only what cgroup v2 bears on.
CGROUP_CORE=(tests/integration/{cgroup,deadline,devices,do,events,exec,lifecycle,network,rootless,sandbox,update}.bats)
# The other files with a test that a hybrid host skips, or that takes another path on the guest's older kernel.
GUEST_ONLY=(tests/integration/{doctor,drop-in-cgroups,mounts,process,project,writable}.bats)

# Where sbx and its tools read the most input from others.
PARSING=(tests/integration/{cli,config,cp,damage,do,egress,image-store,invariants-input,mcp,policy,project,register}.bats)

# What another kernel or processor bears on most.
KERNEL_CORE=(tests/integration/{doctor,network,sandbox,seccomp}.bats)
KERNEL_MORE=(tests/integration/{cgroup,deadline,do,landlock,rootless,writable}.bats)

# Tier "quick" is what `tests/run` runs, "all" what `tests/run all` runs, "both" is in each, and "named" runs only
# when asked for. Suites start in this order, two at a time, so the long ones come first.
SUITES="
# name          tier   minutes  command
engines         all    40       in_guest systemd tests/engines --filter-tags !slow
kubernetes      all    45       in_guest systemd tests/kubernetes --filter-tags !slow
guest           all    30       in_guest quick ${CGROUP_CORE[*]} ${GUEST_ONLY[*]} --filter-tags guest
sanitizers      all    25       with_sanitizers ${PARSING[*]}
integration     both   25       on_host tests/integration
systemd         all    20       in_guest systemd tests/systemd
stress          all    20       on_host tests/stress
packaging       all    30       on_host tests/packaging --filter-tags !slow
toolchains      all    20       on_host tests/toolchains
egress          all    10       on_host tests/egress
docker          both   20       on_host tests/docker
walls           all    25       on_host tests/walls
python          both   10       on_host tests/python
mcp             all    10       on_host tests/mcp
examples        all    10       on_host tests/examples
selinux         all    15       in_guest selinux tests/selinux
upgrade         all    10       on_host tests/upgrade
fuzz            all    15       tests/fuzz/run
conformance     all    15       tests/conformance/run
unit            both   5        unit_tests
engines-full    named  45       in_guest systemd tests/engines
kubernetes-full named  60       in_guest systemd tests/kubernetes
packaging-full  named  40       on_host tests/packaging
guest-tagged    named  40       in_guest quick tests/integration --filter-tags guest
sanitizers-full named  40       with_sanitizers tests/integration
soak            named  20       on_host tests/soak
vm-full         named  20       with_every_boot
linux-6.1       named  60       in_guest quick/linux-6.1 tests/hosts ${KERNEL_CORE[*]} ${KERNEL_MORE[*]} --filter-tags guest
arm64           named  60       in_guest quick/arm64 tests/hosts ${KERNEL_CORE[*]} --filter-tags guest
"

# The suites that run on the host itself. Each has a twin "v2-NAME", in the tier "v2-host", for which the guest plays
# a host with cgroup v2 and systemd.
NATIVE=(
	integration packaging sanitizers toolchains walls stress docker
	python egress fuzz unit conformance mcp examples upgrade
)

suite_rows() {
	local name
	grep '^[a-z]' <<<"$SUITES"
	for name in "${NATIVE[@]}"; do echo "v2-$name v2-host 360 on_v2_host $name"; done
}

# Sorts the arguments into `files`, with each directory expanded, and `options` for bats, and fills `variables`.
# A directory's `prepare` runs on the host first and prints NAME=VALUE lines for the tests' environment.
gather() {
	local dir prepared
	files=() variables=("BUILD=$BUILD" "SBX_OCI=${SBX_OCI:-}" "EVERY_BOOT=${EVERY_BOOT:-}")
	while [[ $# -gt 0 && $1 != -* ]]; do
		if [[ -d $1 ]]; then files+=("$1"/*.bats); else files+=("$1"); fi
		shift
	done
	options=("$@")
	if grep -qsE 'tool[-_]rootfs|TOOL_ROOTFS|lib/docker' "${files[@]}"; then
		prepared=$(tests/tools/rootfs)
		variables+=("TOOL_ROOTFS=$prepared")
	fi
	while read -r dir; do
		[[ -x $dir/prepare ]] || continue
		prepared=$("$dir/prepare")
		[[ -z $prepared ]] || mapfile -t -O ${#variables[@]} variables <<<"$prepared"
	done < <(dirname "${files[@]}" | sort -u)
}

# on_host FILE|DIR... [BATS_OPTION...]: each file gets an enclosure of its own. Tests spend much of their time waiting,
# so as many files run at once as there are processors, and each one's output is held until it ends.
on_host() {
	gather "$@"
	local bats=(tests/enclose env "${variables[@]}" tests/tools/with-fixtures bats "${BATS_OPTIONS[@]}" "${options[@]}")
	if ((${#files[@]} == 1)); then
		"${bats[@]}" "${files[0]}"
		return
	fi
	# shellcheck disable=SC2016 # the inner shell expands them
	printf '%s\0' "${files[@]}" | xargs -0 -n 1 -P "$(nproc)" \
		bash -c 'said=$("$@" 2>&1); status=$?; cat <<<"$said"; ((status == 0))' - "${bats[@]}"
}

# Under emulation, bats takes longer to read the tests that a tag leaves out than to run the others. So `files`
# become copies without them.
leave_out_early() {
	[[ " ${options[*]} " =~ \ --filter-tags\ (!?)guest\  ]] || return 0
	local tagged=$((${#BASH_REMATCH[1]} == 0)) file copy copies=() dir
	dir=$BUILD/selected/$(cksum <<<"$tagged ${files[*]}" | cut -d ' ' -f 1)
	mkdir -p "$dir/files"
	ln -sft "$dir" "$SOURCE"/tests/{lib,data}
	for file in "${files[@]}"; do
		copy=$dir/files/${file##*/}
		if awk -v tagged=$tagged -f tests/tools/select.awk "$file" >"$copy"; then copies+=("$copy"); fi
	done
	files=("${copies[@]}")
}

# in_guest MODE[/VARIANT] FILE|DIR... [BATS_OPTION...]: one boot for all the files. If their directory has an
# `around`, that gets the guest's command line, to run beside whatever it starts on the host.
in_guest() {
	local machine=(--mode "${1%/*}") around=()
	if [[ $HOSTTYPE != x86_64 ]]; then
		echo "ok 1 $2 in the guest # skip needs arch:x86_64"
		return
	fi
	[[ $1 != */* ]] || machine+=(--variant "${1#*/}")
	[[ $1 != */arm64 ]] || build_for_arm64
	gather "${@:2}"
	# That kernel cannot map the IDs of a tmpfs, so the tests' root file systems go on its disk.
	[[ $1 != */linux-6.1 ]] || variables+=(TMPDIR=/var/tmp)
	[[ $BUILD == "$SOURCE"/* ]] || machine+=(--share "$BUILD")
	[[ ! -x ${files[0]%/*}/around ]] || around=(env "${variables[@]}" "${files[0]%/*}/around")
	leave_out_early
	"${around[@]}" tests/guest/run "${machine[@]}" env "${variables[@]}" tests/tools/with-fixtures \
		bats "${BATS_OPTIONS[@]}" "${options[@]}" "${files[@]}"
}

with_every_boot() {
	EVERY_BOOT=1 on_host tests/walls/vm.bats
}

build_for_arm64() {
	local root
	root=$(tests/tools/arm64-root)
	arm64_arguments "$root"
	BUILD=$BUILD/arm64
	build_with "${CROSS[@]}"
}

# on_v2_host SUITE: the guest has no network and compiles slowly, so what the suite needs is made here first.
on_v2_host() {
	local machine=(--mode systemd --variant builder) before=() disk
	case $1 in
	unit) ;;
	fuzz) tests/fuzz/run --seeds-only >/dev/null ;;
	conformance) tests/conformance/build >/dev/null ;;
	sanitizers)
		gather tests/integration
		(build_with_sanitizers)
		;;
	toolchains | egress)
		gather "tests/$1"
		disk=$(tests/tools/toolchains --disk)
		before=(tests/guest/on-disk "$disk" "$(tests/tools/toolchains)")
		;;
	*) gather "tests/$1" ;;
	esac
	[[ $BUILD == "$SOURCE"/* ]] || machine+=(--share "$BUILD")
	GUEST_TIMEOUT=21600 tests/guest/run "${machine[@]}" "${before[@]}" \
		env "BUILD=$BUILD" CK_TIMEOUT_MULTIPLIER=20 tests/run --suite "$1"
}

unit_tests() {
	CK_TAP_LOG_FILE_NAME=- CK_VERBOSITY=silent tests/enclose "$BUILD/tests/unit/run"
}

build_with_sanitizers() {
	BUILD=$BUILD/sanitizers TARGETS=(tests/unit/run)
	# The guest's headers differ, so make would replace the host's objects with ones that the host cannot use.
	[[ -z ${SBX_TEST_GUEST:-} ]] || return 0
	build_with 'CFLAGS=-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
}

# with_sanitizers FILE|DIR...: those tests, and the unit tests.
with_sanitizers() {
	local status=0
	export SBX_TEST_SANITIZER=1 UBSAN_OPTIONS=print_stacktrace=1
	build_with_sanitizers
	unit_tests || status=1
	ASAN_OPTIONS=detect_leaks=0 on_host "$@" || status=1
	return $status
}
