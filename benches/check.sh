#!/usr/bin/env bash
# Times `cvar check` beside ShellCheck on a folder's scripts, and on ten copies of the folder.
# Usage: [CVAR=PROGRAM] benches/check.sh FOLDER
set -euo pipefail
folder=$(realpath "${1:?usage: $0 FOLDER}")
cd "$(dirname "$0")/.."
[[ -n ${CVAR-} ]] || cargo build --quiet --release
cvar=${CVAR:-$PWD/target/release/cvar}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints seconds and peak KiB. Both programs exit with 1 on a finding.
measure() {
    command time --quiet --format '%e %M' --output "$scratch/time" "$@" >/dev/null || (($? == 1))
    cat "$scratch/time"
}

compare() {
    awk -v label="$1" '{ printf "%s: %.2f s and %.2f s (%.1f times), %d and %d MiB (%.1f times)\n",
        label, $1, $3, $3 / $1, $2 / 1024, $4 / 1024, $4 / $2 }' <<<"$2 $3"
}

mapfile -d '' scripts < <(find "$folder" -type f -regextype egrep -regex '.*\.(sh|bash|slurm|sbatch|pbs)' -print0)
compare "${#scripts[@]} scripts, cvar and ShellCheck" \
    "$(measure "$cvar" check "${scripts[@]}")" "$(measure shellcheck --format gcc "${scripts[@]}")"

mkdir "$scratch/ten"
for copy in {1..10}; do
    cp -R --reflink=auto "$folder" "$scratch/ten/$copy"
done
compare "the folder and ten copies" \
    "$(measure "$cvar" check "$scratch/ten/1")" "$(measure "$cvar" check "$scratch/ten")"
