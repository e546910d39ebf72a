#!/usr/bin/env bash
# usage: layers.sh ROOT
#
# Fails, naming each line, unless includes point only down tools -> core -> backend -> ir, and public
# headers include only each other and the standard library.
set -euo pipefail
cd "$1"

declare -A height=([ir]=1 [backend]=2 [core]=3 [tools]=4 [examples]=4 [tests]=5)
layers=(ir backend core tools)

# Prints the top folder that an include leads to, or nothing if it leaves the project.
layer_of() {
  local name=$1 layer
  for layer in "${layers[@]}"; do
    if [[ -f $layer/include/$name ]]; then
      echo "$layer"
      return
    fi
  done
  if [[ $name == ?*/* && -n ${height[${name%%/*}]:-} ]]; then echo "${name%%/*}"; fi
}

# Prints the rule, if any, that FILE breaks by including NAME.
broken_rule() {
  local file=$1 name=$2 from=${1%%/*} to
  to=$(layer_of "$name")
  if [[ /$name == */../* || $name == /* || $name == ./* ]]; then
    echo "an include must start at the repository's root or at an include folder"
  elif [[ -n $to ]] && ((${height[$to]} > ${height[$from]})); then
    echo "$from/ must not depend on $to/"
  elif [[ $file == "$from"/include/* && ! $name =~ ^[a-z_]+$ && ! -f $to/include/$name ]]; then
    echo "a public header may include only public and standard C++ headers"
  fi
}

includes=$(grep -rnE --include='*.h' --include='*.cpp' --include='*.def' --include='*.inc' \
  '^\s*#\s*include\s*[<"]' "${layers[@]}")
status=0
while IFS=: read -r file line text; do
  name=${text#*[<\"]}
  name=${name%%[>\"]*}
  rule=$(broken_rule "$file" "$name")
  if [[ -n $rule ]]; then
    echo "$file:$line: includes $name, but $rule"
    status=1
  fi
done <<<"$includes"
exit $status
