#!/bin/sh
# Makes the Helm chart out of deploy/chart and what the program prints.
#
#   tools/chart.sh PROGRAM FOLDER
set -eu

program=$1
chart=$2
deploy=$(dirname "$0")/../deploy
version=$("$program" version)

# Takes a file's name, and flags. The notes of `install` are for whoever applies the manifests.
save() {
    file=$chart/files/$1.yaml
    shift
    notes=$("$program" install --image IMAGE "$@" 2>&1 >"$file") || {
        echo "$notes" >&2
        exit 1
    }
}

mkdir -p "$chart/files"
cp -R "$deploy/chart/." "$chart"
printf 'version: %s\nappVersion: "%s"\n' "${version#muster }" "${version#muster }" >>"$chart/Chart.yaml"
sed '1,/config.yaml: |/d; s/^  //' "$deploy/config.yaml" >>"$chart/values.yaml"

save none
# shellcheck disable=SC2086 # One argument for each word of the flags.
for systems in all coscheduling kueue volcano coscheduling-kueue coscheduling-volcano \
    kueue-volcano coscheduling-kueue-volcano; do
    flags=$(echo "-$systems" | sed 's/-/ --take-over /g')
    save $systems $flags
    save $systems-crds $flags --with-crds
done
