#!/usr/bin/env bash
# Fuzzes our readers with libFuzzer, as many at once as there are cores.
#
#   tests/fuzz.sh SECONDS [TARGET…]     (no TARGET: each folder of tests/fuzz/seeds)
#
# The corpus, the log and any failing input of a target stay in target/fuzzing/TARGET.
# Needs Linux and a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:?how many seconds for each target}
shift
[ $# -gt 0 ] || set -- tests/fuzz/seeds/*

# Naming the target keeps these flags off build scripts and macros.
host=$(rustc --print host-tuple)
flags="--cfg fuzzing -Cpasses=sancov-module"
for option in level=4 inline-8bit-counters pc-table trace-compares; do
  flags+=" -Cllvm-args=-sanitizer-coverage-$option"
done
RUSTFLAGS=$flags cargo build --locked --profile fuzz --target "$host" --example fuzz

fuzz() {
  local out=target/fuzzing/$1 status=0
  mkdir -p "$out/corpus"
  PUBLICAR_FUZZ=$1 "target/$host/fuzz/examples/fuzz" "$out/corpus" "tests/fuzz/seeds/$1" -dict=tests/fuzz/words.dict \
    -max_total_time="$seconds" -max_len=4096 -len_control=10 -timeout=30 \
    -artifact_prefix="$out/" 2>"$out/log" || status=1
  echo "$1: $(grep -aE '^#[0-9]+.DONE|Test unit written' "$out/log" || echo "see $out/log")"
  return $status
}
export -f fuzz
export host seconds
# shellcheck disable=SC2016 # It is the inner shell's argument.
basename -a "$@" | xargs -P "$(nproc)" -n 1 bash -c 'fuzz "$0"'
