# A sandbox that reaches one service and nothing else. The runtime sbx-gateway is sbx with gateway.json as its
# policy: docs/guide.md shows how to add it.
#
#   UPSTREAM=URL docker compose -f gateway.yaml run --rm -T sandbox curl http://gateway:8080/notes.txt
services:
  sandbox:
    image: python-sandbox
    runtime: sbx-gateway
    networks: [inside]
    # The policy allows no DNS, since a query can carry data out.
    extra_hosts: ["gateway:172.30.0.2"]
    depends_on:
      gateway:
        condition: service_healthy

  gateway:
    image: python-sandbox
    runtime: sbx-networked
    command: [python3, /config/gateway.py]
    environment: [UPSTREAM]
    volumes: ["./:/config:ro"]
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/172.30.0.2/8080"]
      interval: 2s
      retries: 60
    networks:
      inside:
        ipv4_address: 172.30.0.2
      outside:

networks:
  inside:
    internal: true
    ipam:
      config:
        # Addresses are handed out from the upper half, so no sandbox is ever given the gateway's.
        - subnet: 172.30.0.0/24
          ip_range: 172.30.0.128/25
          gateway: 172.30.0.1
  outside:
