"""On real MPI, and on PyTorch's real stores."""

import pytest
from conftest import VENV, installed

POOL = """
    import os, sys, cvarkit
    class Pool(cvarkit.Group, namespace="POOL"):
        shards: int = cvarkit.var(1, scope="all_eq")
        threads: int = 1
    def agree(rank, /, *arguments, **keywords):
        try:
            cvarkit.agree(*arguments, **keywords)
            outcome = "agreed"
        except cvarkit.Error as error:
            outcome = f"{error.kind} {[one.variable for one in error.problems]} {error}"
        with open(f"rank{rank}", "a") as file:
            print(outcome, file=file)
    def rounds(rank, /, *arguments, **keywords):
        Pool().threads = rank
        agree(rank, *arguments, **keywords)
        if rank == 2:
            Pool().shards = 4
            os.environ["NCCL_ALGO"] = "Tree"
        agree(rank, *arguments, **keywords)
"""
EXPECTED = """agreed
other_rank ['NCCL_ALGO', 'POOL_SHARDS'] the 3 ranks do not agree
NCCL_ALGO
  "Tree" on rank 2
  unset on ranks 0-1
POOL_SHARDS
  "4" on rank 2
  "1" on ranks 0-1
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
    """That is another release of Python than the one that built the wheel."""
    desk.write("program.py", POOL + program)
    packages = next(VENV.glob("lib/*/site-packages"))
    desk.shell(line.format(python=installed("torch/bin/python")), PYTHONPATH=packages)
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
    packages = next(VENV.glob("lib/*/site-packages"))
    ran = desk.shell(f"{installed('torch/bin/python')} program.py", 1, PYTHONPATH=packages)
    assert "pass rank and size" in ran.stdout
    assert "timeout" in ran.stderr.lower()
