# Pods in the default namespace, and the check that deleting them leaves nothing on the node.

PODS=/api/v1/namespaces/default/pods
RUNTIME_ROOT=/run/containerd/runc/k8s.io

# create_pod NAME CLASS SCRIPT [JQ_FILTER]: a Pod that says nothing about security. In the filter,
# busybox(NAME; SCRIPT) makes another container.
create_pod() {
	jq -n --arg name "$1" --arg class "$2" --arg script "$3" '
		def busybox($name; $script):
			{$name, image: "localhost/busybox:latest", imagePullPolicy: "Never", command: ["sh", "-c", $script]};
		{metadata: {$name}, spec: {runtimeClassName: $class, restartPolicy: "Never",
			terminationGracePeriodSeconds: 1, containers: [busybox("main"; $script)]}} | '"${4:-.}" |
		api $PODS -H 'Content-Type: application/json' -d @- >"$BATS_TEST_TMPDIR/created" ||
		fail "$(<"$BATS_TEST_TMPDIR/created")"
}

# pod NAME JQ_FILTER
pod() {
	api "$PODS/$1" | jq -rc "$2"
}

# wait_for_pod NAME JQ_CONDITION
wait_for_pod() {
	poll api_has "$PODS/$1" "$2"
}

wait_for_end() {
	wait_for_pod "$1" '.status.phase | IN("Succeeded", "Failed")'
}

wait_for_ready() {
	wait_for_pod "$1" '.status.phase | IN("Running", "Failed")'
	[[ $(pod "$1" .status.phase) == Running ]] || fail "$(pod "$1" .status)"
}

# logs NAME [CONTAINER]
logs() {
	api "$PODS/$1/log?container=${2:-}"
}

# What a container can leave on the node, a line each.
node_census() {
	find $RUNTIME_ROOT /sys/fs/cgroup/kubepods.slice -mindepth 1 -type d -not -path '*/.*'
	systemctl list-units --all --plain --no-legend --type scope | cut -d ' ' -f 1
	findmnt -rno TARGET
	bpftool -j prog | jq -r '.[] | select(.name // "" | startswith("sd_") | not) | "eBPF \(.id) \(.name)"'
	ps -eo pid,comm | awk '$2 ~ /^(sbx|probe|sh$|containerd-shim|conmon)/'
}

node_is_clean() {
	! node_census | grep -vxFf "$BATS_TEST_TMPDIR/census"
}

delete_pods() {
	api $PODS -X DELETE -o /dev/null
	poll api_has $PODS '.items == []'
	poll node_is_clean
}
