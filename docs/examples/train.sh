#!/bin/bash
#SBATCH --nodes=4
export OMP_NUM_THREADS=8
export NCCL_DEBUG=WARN
export NCCL_ASYNC_ERROR_HANDLING=1
srun python train.py
