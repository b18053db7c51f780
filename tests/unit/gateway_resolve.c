#include "runtime/linux/net/gateway.h"
#include "tests/unit/unit.h"

static const struct {
	const char *text;
	int family;
	uint16_t port;
} services[] = {
	{ "127.0.0.1:3128", AF_INET, 3128 },
	{ "[::1]:65535", AF_INET6, 65535 },
};

TEST_EACH(a_gateway_keeps_the_port_of_its_service, services, row)
{
	struct gateway gateway;

	ASSERT_OK(gateway_resolve(arena, row->text, &gateway, err));
	ck_assert_uint_eq(gateway.port, row->port);
	ck_assert_uint_eq(gateway.addresses.len, 1);
	ck_assert_int_eq(gateway.addresses.at[0].address.ss_family, row->family);
}

static const struct {
	const char *text, *message;
} mistakes[] = {
	{ "127.0.0.1:", "from 1 to 65535" },      { "127.0.0.1:0", "from 1 to 65535" },
	{ "127.0.0.1:65536", "from 1 to 65535" }, { "127.0.0.1:http", "from 1 to 65535" },
	{ ":80", "expected HOST:PORT" },          { "::1:80", "in brackets" },
	{ "http://127.0.0.1:80", "not a URL" },   { "/dev/null", "/dev/null: not a socket" },
	{ "8080", "8080: expected HOST:PORT" },   { "/no/such:socket", "no such file" },
};

TEST_EACH(a_mistyped_gateway_is_refused_with_the_cause, mistakes, row)
{
	struct gateway gateway;

	ASSERT_FAILS(gateway_resolve(arena, row->text, &gateway, err), row->message);
}
