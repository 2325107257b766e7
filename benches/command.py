"""Times the command beside the start of a bare Python. Usage: command.py CVAR"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GPU_JOB = {
    "NCCL_DEBUG": "WARN",
    "NCCL_IB_TIMEOUT": "22",
    "CUDA_VISIBLE_DEVICES": "0,1",
    "TRITON_CACHE_DIR": "/tmp",
    "TORCH_NCCL_ASYNC_ERROR_HANDLING": "1",
    "OMP_NUM_THREADS": "8",
    "FI_PROVIDER": "efa",
    "UCX_TLS": "rc",
}


def write_inputs(cvar: str) -> None:
    rows = [{"name": f"BIG_V{at}", "type": "int", "default": 0} for at in range(5000)]
    Path("big.json").write_text(json.dumps({"format": 1, "cvars": rows}))
    Path("big.conf").write_text("".join(f"BIG_V{at}={at}\n" for at in range(3000)))
    Path("small.sh").write_text("".join(f"export {one}={text}\n" for one, text in GPU_JOB.items()))
    Path("big.sh").write_text("export MPICH_BCAST_MIN_PROCS=4\nmpiexec ./solver\n" * 1000)
    rules = (f"allreduce,{at * 10},{at * 10 + 9},ring,simple,2,-1,-1\n" for at in range(1000))
    Path("rules.csv").write_text("".join(rules))
    dump = subprocess.check_output([cvar, "dump"], env={})
    for rank in range(1024):
        Path(f"rank{rank}.json").write_bytes(dump)


def measure(line: list[str], env: dict[str, str]) -> float:
    began = time.perf_counter()
    subprocess.run(line, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - began) * 1e3


def main(cvar: str) -> None:
    write_inputs(cvar)
    ranks = " ".join(f"rank{rank}.json" for rank in range(1024))
    cases: list[tuple[str, str, dict[str, str]]] = [
        ("get", "get MPICH_BCAST_MIN_PROCS", {}),
        ("get, in a GPU job's environment", "get MPICH_BCAST_MIN_PROCS", GPU_JOB),
        ("dump", "dump", {}),
        ("dump of 5,000 variables", "dump --catalog big.json --config big.conf", {}),
        ("check of 8 settings", "check small.sh", {}),
        ("check of 2,000 lines", "check big.sh", {}),
        ("tune lint of 1,000 rules", "tune lint --tables rules.csv", {}),
        ("diff of 1,024 dumps", f"diff {ranks}", {}),
    ]
    for label, arguments, env in cases:
        lines = [[cvar, *arguments.split()], [sys.executable, "-I", "-c", "pass"]]
        turns = [[measure(line, env) for line in lines] for _ in range(31)]
        ours, peer = map(statistics.median, zip(*turns, strict=True))
        print(f"{label:35} {ours:6.1f} ms, Python {peer:6.1f} ms, ratio {ours / peer:.2f}")


program = os.path.abspath(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main(program)
