# A sandbox with no network, in two ways:
#
#   docker compose run --rm -T sandbox python3 - <script.py
#   docker compose run --rm -T by-hand python3 - <script.py
services:
  # The policy does the rest.
  sandbox:
    image: python-sandbox
    runtime: sbx

  # As near as Compose alone comes, for a runtime that adds nothing.
  by-hand:
    image: python-sandbox
    runtime: sbx-oci
    init: true
    user: "10001:10001"
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    network_mode: none
    read_only: true
    tmpfs:
      - /workspace:exec,size=256m,nr_inodes=65536,uid=10001,gid=10001
      - /tmp:noexec,nosuid,size=64m,nr_inodes=16384
    mem_limit: 512m
    memswap_limit: 512m
    cpus: 1
    pids_limit: 256
    ulimits:
      nofile: 1024
      core: 0
