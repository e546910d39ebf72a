# usage: awk -f compare.awk EXPECTED ACTUAL
function abs(x) { return x < 0 ? -x : x }
function is_number(word) { return word ~ /^-?[0-9.]+(e[-+]?[0-9]+)?$/ }
function agree(want, got) {
  if (!is_number(want) || !is_number(got)) return want "" == got ""
  return abs(want - got) <= 1e-4 + 1e-3 * abs(want)
}

FILENAME == ARGV[1] { expected[++lines] = $0; next }
{
  same = split(expected[++seen], words) == NF
  for (i = 1; same && i <= NF; ++i) same = agree(words[i], $i)
  if (!same) { printf "%s:%d\n  expected: %s\n  got:      %s\n", ARGV[1], seen, expected[seen], $0; bad = 1 }
}
END {
  if (seen != lines) printf "%s has %d lines, but %d were printed\n", ARGV[1], lines, seen
  exit bad || seen != lines
}
