# Python, pytest, Node, gcc, git and bash, for user 10001. ./build makes this image with no registry.
ARG BASE=debian:trixie-slim
FROM $BASE

COPY packages setup /usr/local/share/python-sandbox/
RUN cd /usr/local/share/python-sandbox && \
    if ! xargs dpkg --status <packages >/dev/null 2>&1; then \
        apt-get update && \
        xargs apt-get install --yes --no-install-recommends <packages && \
        rm -rf /var/lib/apt/lists/*; \
    fi && \
    sh setup

# Output that is still in a buffer is lost when a deadline or a limit ends the program.
ENV LANG=C.UTF-8 PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /workspace
CMD ["bash"]
