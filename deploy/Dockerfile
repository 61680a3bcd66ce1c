# From the repository's root: podman build -t IMAGE .
#                         or: docker build -f Containerfile -t IMAGE .

FROM docker.io/library/debian:12-slim AS build
COPY . /muster
WORKDIR /muster
RUN tools/packages.sh install build deb && make -j"$(nproc)" deb

# The package brings just the libraries that the program links. The agent needs the C library too,
# for NVIDIA's, which the container runtime mounts.
FROM docker.io/library/debian:12-slim
COPY --from=build /muster/build/muster_*.deb /tmp/muster.deb
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/muster.deb \
    && rm -rf /var/lib/apt/lists /tmp/muster.deb
USER 65532:65532
ENTRYPOINT ["/usr/bin/muster"]
