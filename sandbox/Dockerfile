# The system around the toolbox, for `--sandbox docker`. erdos mounts Lean and the other tools at /opt/toolbox.
#
#   erdos doctor --install --sandbox docker                      builds this on debian:stable-slim
#   docker build --build-arg BASE=IMAGE -t NAME sandbox          builds it on a base of your own; use --image NAME
#
# A base needs glibc 2.34 or later.
ARG BASE=debian:stable-slim
FROM ${BASE}

# Lean's language server dies without a time zone. No program needs to gain rights.
RUN ln -sf /opt/toolbox/share/zoneinfo/UTC /etc/localtime \
 && find / -xdev -type f -perm /6000 -exec chmod a-s {} +
USER 65534:65534
