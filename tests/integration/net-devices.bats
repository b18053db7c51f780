#!/usr/bin/env bats
# Loopback, and the interfaces that linux.netDevices takes from the test's own namespace.

load ../lib/sbx
load ../lib/network

setup() {
	sbx_setup
	ip link add near up type veth peer name far mtu 1400
	defer eventually unplugged
}

unplugged() {
	! ip link delete near
}

addresses_in() {
	nsenter --target "$(state_of "$1" pid)" --net ip -json address
}

@test "a new namespace has loopback up and nothing else" {
	run_oci 'ls /sys/class/net; ip -o -4 address | grep -o "inet [^ ]*"; cat /sys/class/net/lo/flags'
	assert_lines lo 'inet 127.0.0.1/8' 0x9
}

# bats test_tags=guest
@test "an interface arrives renamed and up, with its permanent global addresses" {
	ip -batch - <<-END
		address add 192.0.2.1/24 dev near
		address add 192.0.2.2/24 broadcast 192.0.2.127 dev far label far:one
		address add 2001:db8::2/64 dev far nodad
		address add 198.51.100.2/24 dev far valid_lft 600 preferred_lft 600
		address add 203.0.113.2/24 dev far scope link
	END
	serve world tcp 192.0.2.1 7000
	config '.linux.netDevices.far.name = "eth0"'
	start_oci box
	run addresses_in box
	assert_json '.[1] | [.ifname, .mtu, (.flags | index("UP") != null)]' '["eth0",1400,true]'
	assert_json '[.[1].addr_info[] | select(.local | startswith("fe80") | not) | [.local, .prefixlen, .broadcast]]' \
		'[["192.0.2.2",24,"192.0.2.127"],["2001:db8::2",64,null]]'
	expect_probes 'connect tcp 192.0.2.1 7000: ok' -- sbx-oci exec box
	assert [ ! -e /sys/class/net/far ]
}

@test "a template gets a free name, and no name keeps the host's, in a user namespace too" {
	ip link add one type veth peer name two
	ip address add 192.0.2.1/32 dev one
	ip address add 192.0.2.2/32 dev two
	config_userns
	config '.linux.netDevices = {one: {name: "net%d"}, two: {name: "net%d"}, far: {}}'
	start_oci box
	run addresses_in box
	assert_json '[.[1:][] | [.ifname, (.addr_info[] | select(.family == "inet").local)]] | sort' \
		'[["far"],["net0","192.0.2.1"],["net1","192.0.2.2"]]'
}

@test "a missing interface or a taken name fails before any interface moves" {
	config '.linux.netDevices = {far: {}, missing: {}}'
	run_oci true
	assert_refused linux.netDevices.missing 'no such device'
	config '.linux.netDevices = {far: {}, near: {name: "lo"}}'
	run_oci true
	assert_refused linux.netDevices.near 'already has an interface named lo'
	ip link show far
}
