# From the repository's root: docker build -f deploy/Dockerfile -t IMAGE .

FROM debian:12-slim AS build
COPY . /muster
WORKDIR /muster
RUN tools/packages.sh install build && make -j"$(nproc)" BUILD=/tmp/build install

FROM debian:12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libcjson1 libcsv3 libcurl4 libevent-2.1-7 libevent-openssl-2.1-7 libpcre2-8-0 \
        libyaml-0-2 zlib1g \
    && rm -rf /var/lib/apt/lists
COPY --from=build /usr/local/bin/muster /usr/local/bin/muster
USER 65532:65532
ENTRYPOINT ["muster"]
