#!/bin/bash
# Tunes one shard of a space in each task of a job array. The arguments go to `tune`:
#
#   job=$(sbatch --parsable tune-array.sbatch --space copy3d.json --budget 30m)
#   sbatch --dependency="afterany:$job" --wrap 'tune merge shards/*.db'
#
# The budget is for each problem of the space, so --time must cover it that many times.
# A task that is preempted or runs out of time keeps its trials, and continues when it runs again.
# To repeat some of the tasks, name the number of all: SHARDS=8 sbatch --array=3,5 ...
#
#SBATCH --job-name=tune
#SBATCH --array=0-7
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:TERM@60
set -euo pipefail

index=$SLURM_ARRAY_TASK_ID count=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
mkdir -p shards
# With exec, Slurm's SIGTERM reaches tune.
exec tune --target cuda --jobs "$SLURM_CPUS_PER_TASK" \
  --shard "$index/$count" --db "shards/$index-of-$count.db" "$@"
