#!/bin/sh
# Prints the C file that defines what src/cli/embedded.h declares, for the given files.
set -eu

echo '#include "cli/embedded.h"'
echo 'const struct embedded_file embedded_files[] = {'
for file; do
    echo "{\"$file\", (const char *)(const unsigned char[]){"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
done
echo '{0}};'
