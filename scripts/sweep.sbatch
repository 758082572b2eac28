#!/bin/sh
# A sweep as a Slurm job array, with OUT on a shared file system. For eight shards:
#
#   array=$(sbatch --parsable --array=1-8 scripts/sweep.sbatch SWEEP.toml OUT 8)
#   sbatch --dependency="afterany:$array" scripts/sweep.sbatch SWEEP.toml OUT
#
# The second job merges, and names any shard that is missing; submit that one again, as with
# --array=3. Further options go to `fieldlaw sweep`; give both jobs the same --device.
# FIELDLAW is the program, if it is not on the PATH.
#SBATCH --job-name=fieldlaw
#SBATCH --ntasks=1
set -eu

usage="usage: sbatch [--array=1-SHARDS] sweep.sbatch SWEEP.toml OUT [SHARDS] [OPTION...]"
sweep=${1:?$usage}
out=${2:?$usage}
shift 2
shards=
case ${1:--} in
-*) ;;
*) shards=$1 && shift ;;
esac

if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
    part="--shard=$SLURM_ARRAY_TASK_ID/${shards:?$usage}"
else
    part=--merge
fi
threads=${SLURM_CPUS_PER_TASK:-1}
for option; do
    case $option in
    --threads | --threads=*) threads= ;;
    --merge | --merge=*) [ "$part" != --merge ] || part= ;;
    esac
done
exec "${FIELDLAW:-fieldlaw}" sweep "$sweep" --out "$out" ${threads:+--threads "$threads"} "$@" ${part:+"$part"}
