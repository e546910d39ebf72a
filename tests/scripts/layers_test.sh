#!/usr/bin/env bash
# The layer check accepts a tree whose includes point down, and names each kind of breach.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$0")/common.sh"

mkdir -p ir/include/tarry backend core/include/tarry tools
echo '#include <cstdint>' >ir/include/tarry/scalar.h
printf '#include %s\n' '<vector>' '<tarry/scalar.h>' >core/include/tarry/tensor.h
printf '#include %s\n' '<fmt/core.h>' '<tarry/scalar.h>' '"ir/graph.h"' >backend/device.h
printf '#include %s\n' '<tarry/tensor.h>' '"core/tape.h"' '"backend/device.h"' >tools/main.cpp
expect 0 '' "$root/tools/checks/layers.sh" .

# refused FILE INCLUDE RULE
refused() {
  echo "#include $2" >"$1"
  expect 1 "$1:1: includes ${2:1:-1}, but $3" "$root/tools/checks/layers.sh" .
  rm "$1"
}

refused ir/bad.cpp '"backend/device.h"' 'ir/ must not depend on backend/'
refused backend/bad.h '<core/tape.h>' 'backend/ must not depend on core/'
refused backend/bad.cpp '<tarry/tensor.h>' 'backend/ must not depend on core/'
refused ir/include/tarry/bad.h '<tarry/tensor.h>' 'ir/ must not depend on core/'
refused core/bad.cpp '"tools/cli.h"' 'core/ must not depend on tools/'
refused tools/bad.cpp '"tests/support.h"' 'tools/ must not depend on tests/'
refused ir/bad.cpp '"../core/tape.h"' \
  "an include must start at the repository's root or at an include folder"
for name in '"backend/device.h"' '<fmt/core.h>' '<unistd.h>'; do
  refused core/include/tarry/bad.h "$name" \
    'a public header may include only public and standard C++ headers'
done
