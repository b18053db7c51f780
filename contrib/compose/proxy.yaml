# Laid over gateway.yaml, this makes the gateway an HTTP proxy for the domains in allowed-domains.
#
#   docker compose -f gateway.yaml -f proxy.yaml run --rm -T sandbox curl URL
services:
  sandbox:
    environment:
      http_proxy: http://gateway:8080
      https_proxy: http://gateway:8080

  gateway:
    command: [tinyproxy, -d, -c, /config/tinyproxy.conf]
