#include "cgroup/bpf/net_rules.h"

#include <netinet/in.h>
#include <string.h>

const struct net_rule net_resolver = {
	.address = { [10] = 0xff, 0xff, 127, 0, 0, 11 },
	.prefix = 128,
};

bool net_address_is_ipv4(const uint8_t address[16])
{
	return memcmp(address, net_resolver.address, NET_IPV4_OFFSET) == 0;
}

bool net_rule_is_ipv4(const struct net_rule *rule)
{
	return rule->prefix >= NET_IPV4_OFFSET * 8 && net_address_is_ipv4(rule->address);
}

struct net_word net_rule_word(const struct net_rule *rule, size_t offset)
{
	struct net_word word = { 0 };

	if (rule->prefix >= (offset + 4) * 8)
		word.mask = UINT32_MAX;
	else if (rule->prefix > offset * 8)
		word.mask = htonl(~(UINT32_MAX >> (rule->prefix - offset * 8)));
	memcpy(&word.value, rule->address + offset, sizeof(word.value));
	word.value &= word.mask;
	return word;
}
