#!/bin/sh
# Prints the C source of embedded_files[] (lib/embedded.h) for the files named.
set -eu

echo '#include "lib/embedded.h"'
echo 'const struct embedded embedded_files[] = {'
for file; do
	printf '{ "%s",\n' "$file"
	sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$file"
	echo '},'
done
echo '{ 0 } };'
