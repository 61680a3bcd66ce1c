#!/bin/sh
# Finds the Debian or Ubuntu packages that this machine lacks, and names or installs them.
#
#   tools/packages.sh check|install GROUP...        (the groups are build, deb, demo, test and fuzz)
#
# It looks for the programs and headers themselves, so a copy from anywhere else will do.
set -eu

CC=${CC:-cc}

has_program() {
    command -v "$1" >/dev/null
}

has_header() {
    echo "#include <$1>" | $CC -E - >/dev/null 2>&1
}

# Each of these prints the package, its last argument, if what it provides is absent.
need_program() {
    has_program "$1" || echo "$2"
}

need_header() {
    has_header "$1" || echo "$2"
}

need_library() {
    pkg-config --exists "$1" 2>/dev/null || echo "$2"
}

missing_from() {
    case $1 in
    build)
        has_header stdio.h || echo gcc libc6-dev
        need_program make make
        need_program pkg-config pkg-config
        need_library libcjson libcjson-dev
        need_library yaml-0.1 libyaml-dev
        need_library libcurl libcurl4-openssl-dev
        need_library libevent_openssl libevent-dev
        need_library openssl libssl-dev
        need_library libpcre2-8 libpcre2-dev
        need_library zlib zlib1g-dev
        need_header csv.h libcsv-dev
        need_header uthash.h uthash-dev
        ;;
    deb)
        need_program dpkg-shlibdeps dpkg-dev
        ;;
    demo)
        has_program python3 || echo python3 ca-certificates
        need_program openssl openssl
        need_program setpriv util-linux
        ;;
    test)
        need_library cmocka libcmocka-dev
        need_program clang-format clang-format
        need_program clang-tidy clang-tidy
        need_program flake8 flake8
        need_program mypy mypy
        need_program shellcheck shellcheck
        need_program git git
        need_program groff groff-base
        need_program zsh zsh
        need_program chromium chromium
        ;;
    fuzz)
        need_program clang "clang libclang-rt-dev"
        ;;
    *)
        echo "$0: unknown group $1" >&2
        exit 2
        ;;
    esac
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

action=$1
shift
missing=$(for group; do missing_from "$group"; done)
[ -n "$missing" ] || exit 0
# shellcheck disable=SC2086 # One argument for each package.
set -- $missing

if [ "$action" != install ] || ! has_program apt-get; then
    echo "Some packages are missing. On Debian or Ubuntu: sudo apt-get install $*" >&2
    exit 1
fi
echo "Installing missing packages with apt-get: $*"
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
