"""On real MPI, and on PyTorch's real stores."""

import json

import pytest
from conftest import installed

POOL = """
    import os, sys, cvarkit
    class Pool(cvarkit.Group, namespace="POOL"):
        shards: int = cvarkit.var(1, scope="all_eq")
        threads: int = 1
        seed: int = cvarkit.var(0, per_rank=True)
        device: int = 0
    class Board(cvarkit.Group, namespace="BOARD"):
        port: int = 1
    def agree(rank, /, *arguments, **keywords):
        try:
            agreement = cvarkit.agree(*arguments, **keywords)
            left_out = [name for name in agreement.left_out["per_rank"] if "POOL" in name]
            outcome = f"agreed {[str(warning) for warning in agreement.warnings]} {left_out}"
        except cvarkit.Error as error:
            report = str(error).partition("\\nnote: ")[0]
            outcome = f"{error.kind} {[problem.variable for problem in error.problems]} {report}"
        with open(f"rank{rank}", "a") as file:
            print(outcome, file=file)
    def rounds(rank, /, *arguments, **keywords):
        Pool().update(seed=rank, device=rank)
        if rank == 0:
            Board()
        agree(rank, *arguments, **keywords)
        Pool().threads = 1 + rank // 2
        agree(rank, *arguments, **keywords)
        if rank == 2:
            Pool().shards = 4
            os.environ["NCCL_ALGO"] = "Tree"
        agree(rank, *arguments, **keywords)
"""
EXPECTED = """agreed [] ['POOL_DEVICE', 'POOL_SEED']
agreed ['POOL_THREADS differs: "2" on rank 2; "1" on ranks 0-1'] ['POOL_DEVICE', 'POOL_SEED']
other_rank ['NCCL_ALGO', 'POOL_SHARDS'] the 3 ranks do not agree
NCCL_ALGO
  "Tree" on rank 2
  unset on ranks 0-1
POOL_SHARDS
  "4" on rank 2
  "1" on ranks 0-1
warning: POOL_THREADS differs: "2" on rank 2; "1" on ranks 0-1
"""


def reports(desk):
    return [(desk.folder / f"rank{rank}").read_text() for rank in range(3)]


def test_over_mpi4py(desk):
    program = """
    from mpi4py import MPI
    world = MPI.COMM_WORLD
    wildcard = world.irecv()
    rounds(world.rank, world)
    world.send("own", (world.rank + 1) % 3)
    assert wildcard.wait() == "own"
    """
    desk.write("program.py", POOL + program)
    mpich = installed("mpich")
    env = {"PYTHONPATH": installed("mpi4py"), "MPI4PY_LIBMPI": mpich / "lib/libmpi.so"}
    desk.shell(f"{mpich}/bin/mpiexec -n 3 python program.py", **env)
    assert reports(desk) == [EXPECTED] * 3


def with_torch(desk, program, line):
    desk.write("program.py", POOL + program)
    desk.with_torch(line)
    assert reports(desk) == [EXPECTED] * 3


def test_under_torchrun_before_the_process_group(desk):
    program = """
    import torch, torch.distributed as dist
    store, rank, size = next(dist.rendezvous("env://"))
    rounds(rank, store)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size)
    dist.all_reduce(total := torch.ones(1))
    assert total.item() == 3
    dist.destroy_process_group()
    """
    torchrun = "{python} -m torch.distributed.run --standalone --local-addr 127.0.0.1"
    with_torch(desk, program, f"GLOO_SOCKET_IFNAME=lo {torchrun} --nproc-per-node 3 program.py")


@pytest.mark.parametrize(
    "store", ['dist.FileStore("store", 3)', 'dist.TCPStore("127.0.0.1", port, 3, rank == 0)']
)
def test_a_store_whose_host_ends_at_once(desk, store):
    program = f"""
    import socket, torch.distributed as dist
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for rank in range(3):
        if os.fork() == 0:
            rounds(rank, {store}, rank=rank, size=3)
            os._exit(0)
    assert [os.wait()[1] for _ in range(3)] == [0] * 3
    """
    with_torch(desk, program, "{python} program.py")


def test_a_rank_that_never_comes_is_the_stores_own_error(desk):
    program = """
    import datetime, torch.distributed as dist
    store = dist.HashStore()
    store.set_timeout(datetime.timedelta(seconds=0.1))
    try:
        cvarkit.agree(store)
    except cvarkit.Error as error:
        print(error)
    cvarkit.agree(store, rank=0, size=2)
    """
    desk.write("program.py", POOL + program)
    ran = desk.with_torch(status=1)
    assert "pass rank and size" in ran.stdout
    assert "timeout" in ran.stderr.lower()


# In each job rank 1 alone has a setting. It prints rank 0's verdict, and whether the job finished.
ON_GLOO = """
    import datetime, json, os, signal, sys, cvarkit, torch, torch.distributed as dist

    def job(rank, number, patience):
        store = dist.FileStore(f"store{number}", 2)
        try:
            agreement = cvarkit.agree(store, rank=rank, size=2)
            verdict = {"warnings": [warning.variable for warning in agreement.warnings]}
            verdict |= agreement.left_out
        except cvarkit.Error as error:
            verdict = {"errors": [problem.variable for problem in error.problems]}
        if rank == 0:
            print(json.dumps(verdict), flush=True)
        # The import has read it already, before the fork.
        dist.set_debug_level_from_env()
        signal.alarm(patience)
        dist.init_process_group("gloo", store=store, rank=rank, world_size=2)
        dist.all_reduce(total := torch.ones(1))
        return total.item() == 2

    for number, (name, text, patience) in enumerate(json.load(sys.stdin)):
        for rank in range(2):
            if os.fork() == 0:
                os.environ.update({name: text} if rank else {})
                try:
                    os._exit(0 if job(rank, number, patience) else 1)
                finally:
                    os._exit(1)
        print(json.dumps(all([os.wait()[1] == 0 for _ in range(2)])), flush=True)
"""


def on_gloo(desk, settings, patience):
    desk.write("program.py", ON_GLOO)
    desk.write("jobs", json.dumps([[name, text, patience] for name, text in settings.items()]))
    ran = desk.with_torch("{python} program.py < jobs", GLOO_SOCKET_IFNAME="lo")
    lines = list(map(json.loads, ran.stdout.splitlines()))
    return lines[::2], lines[1::2], ran.stderr


def test_what_hangs_real_gloo_is_an_error(desk):
    settings = {"TORCH_DISTRIBUTED_DEBUG": "detail", "TORCH_DIST_INIT_BARRIER": "1"}
    verdicts, finished, _ = on_gloo(desk, settings, patience=2)
    assert verdicts == [{"errors": [name]} for name in settings]
    assert finished == [False, False]


def test_what_would_hang_nccl_is_an_error(desk):
    settings = {"NCCL_NET": "Socket", "NCCL_IB_DISABLE": "1", "NCCL_BUFFSIZE": "1048576"}
    assert on_gloo(desk, settings, patience=60)[0] == [{"errors": [name]} for name in settings]


def test_any_other_difference_is_a_warning_or_is_named_as_left_out(desk):
    warned = {"TORCH_DISTRIBUTED_DEBUG": "INFO", "NCCL_DEBUG": "INFO", "MKL_NUM_THREADS": "1"}
    masked = {"VLLM_STORE": "redis://u:hunter2@h"}
    others = {"CUDA_VISIBLE_DEVICES": "1", "HF_TOKEN": "hunter3"}
    verdicts, finished, log = on_gloo(desk, warned | masked | others, patience=60)
    assert all(finished)
    assert [verdict["warnings"] for verdict in verdicts] == [
        *([name] for name in warned | masked),
        [],
        [],
    ]
    assert "CUDA_VISIBLE_DEVICES" in verdicts[4]["per_rank"]
    assert (verdicts[3]["secrets"], verdicts[5]["secrets"]) == (["VLLM_STORE"], ["HF_TOKEN"])
    assert log.count('warning: NCCL_DEBUG differs: unset on rank 0; "INFO" on rank 1') == 1
    assert "settings not compared: 1 per-rank (GLOO_SOCKET_IFNAME)" in log
    assert "hunter" not in log
    assert b"hunter" not in b"".join(store.read_bytes() for store in desk.folder.glob("store*"))


def test_a_secret_in_a_setting_that_must_agree_stays_out_of_the_store(desk):
    verdicts, _, log = on_gloo(desk, {"NCCL_NET": "IB,HF_TOKEN=hunter2"}, patience=60)
    assert verdicts == [{"errors": ["NCCL_NET"]}]
    stored = (desk.folder / "store0").read_bytes()
    assert b"IB,HF_TOKEN=" in stored
    assert b"hunter" not in stored + log.encode()
