#!/usr/bin/env bash
# What attaching costs two ranks, and what measured tables gain them.
# Usage: benches/attach.sh LIBRARY, with that MPI's mpicc and mpiexec on PATH, and `cvar` installed
# with its attached library.
set -euo pipefail
library=${1:?usage: $0 LIBRARY}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Some builds of mpicc do not record where their library is.
mpicc -O2 "$(dirname "$0")/attach.c" -Wl,-rpath,"$(dirname "$(command -v mpicc)")/../lib" -o "$scratch/job"
cd "$scratch"

turns=${TURNS:-41}
for _ in $(seq "$turns"); do
    for way in alone inside around; do
        began=$EPOCHREALTIME
        case $way in
        alone) mpiexec -n 2 ./job ;;
        inside) mpiexec -n 2 cvar run --attach ./job ;;
        around) cvar run --attach mpiexec -n 2 ./job ;;
        esac
        echo $((${EPOCHREALTIME/[.,]/} - ${began/[.,]/})) >>"$way"
    done
done
median() { sort -n "$1" | sed -n "$((turns / 2 + 1))p"; }
for way in inside around; do
    awk -v way=$way -v alone="$(median alone)" -v ours="$(median $way)" 'BEGIN {
        printf "start and end: %.0f ms alone, ratio %.3f with cvar %s mpiexec\n", alone / 1000, ours / alone, way
    }'
done

pinned=(mpiexec -n 2 --bind-to core)
echo "idle:"
"${pinned[@]}" cvar run --attach ./job allreduce 4 64
"${pinned[@]}" cvar tune measure --mpi "$library" --collective alltoall >tables.json
echo "with tables:"
"${pinned[@]}" cvar run --attach --tables tables.json \
    ./job alltoall 4 8 24 64 256 1024 3000 4096 16384 65536 262144 1048576
