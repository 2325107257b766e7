"""A field is a plain attribute, and no write leaves it stale."""

import gc
import weakref
from pathlib import Path, PurePosixPath
from unittest import mock

import pytest

import cvarkit
from cvarkit import var


class Pool(cvarkit.Group, namespace="POOL"):
    threads: int = 8
    io_threads: int | None = var(None, follows="POOL_THREADS")
    cache: Path = Path("cache")


def test_every_way_of_writing_reaches_every_instance(registry):
    session = registry.child("session")
    pool = Pool(registry)
    groups = [pool, Pool(registry), Pool(session), Pool(session.child("stream"))]

    def seen():
        return {vars(group)[field] for group in groups for field in ("threads", "io_threads")}

    registry.reload_env({"POOL_THREADS": "1"})
    assert seen() == {1}
    pool.threads = 2
    assert seen() == {2}
    registry.update({"POOL_THREADS": 3, "POOL_CACHE": "b"})
    assert (seen(), groups[3].cache) == ({3}, Path("b"))
    with pool.patch(threads=4):
        assert seen() == {4}
    assert seen() == {3}
    registry.find("POOL_THREADS").set_text("5")
    assert seen() == {5}
    groups[2].threads = 6
    assert [group.io_threads for group in groups] == [5, 5, 6, 6]
    del groups[2].threads, pool.threads
    assert seen() == {1}


def test_a_watcher_reads_the_whole_transaction_and_its_own_write(registry):
    pool, heard = Pool(registry), []

    def watcher(change):
        heard.append((pool.threads, pool.cache))
        pool.io_threads = 1
        heard.append(pool.io_threads)

    pool["threads"].watch(watcher)
    pool.update(threads=2, cache="b")
    assert heard == [(2, Path("b")), 1]


def test_an_interrupt_reaches_the_writer_and_leaves_nothing_stale(registry):
    interrupts = []

    class Interrupted(PurePosixPath):
        def __new__(cls, text):
            if interrupts:
                raise interrupts.pop()
            return PurePosixPath(text)

    class Paths(cvarkit.Group, namespace="PATHS"):
        first: Interrupted = "a"
        second: int = 0

    paths = Paths(registry)
    interrupts.append(KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        paths.update(first="b", second=1)
    assert (str(paths.first), paths.second) == ("b", 1)


def test_instances_are_not_kept_alive(registry):
    kept = Pool(registry)
    dropped = [weakref.ref(Pool(registry)) for _ in range(100)]
    gc.collect()
    Pool(registry).threads = 2
    assert ([weak() for weak in dropped], kept.threads) == ([None] * 100, 2)


# A thread that has committed "slow" stops before it copies that to the attribute.
HALTED = """
    import os, pathlib, threading, warnings, cvarkit
    warnings.simplefilter("ignore", DeprecationWarning)
    halted, released = threading.Event(), threading.Event()
    class Halting(pathlib.PurePosixPath):
        def __new__(cls, text):
            if text == "slow" and threading.current_thread() is writer:
                halted.set()
                released.wait()
            return pathlib.PurePosixPath(text)
    class Pool(cvarkit.Group, namespace="POOL"):
        cache: Halting = "old"
    writer = threading.Thread(target=lambda: setattr(pool, "cache", "slow"))
    pool, session = Pool(), Pool(cvarkit.child("session"))
    writer.start()
    halted.wait()
"""


@pytest.mark.parametrize("text", ["slow", "new"])
def test_a_write_that_overtakes_another_is_current_and_stays(desk, text):
    program = f"""
    pool.cache = {text!r}
    print(pool.cache, session.cache)
    released.set()
    writer.join()
    print(pool.cache, session.cache)
    """
    assert desk.python(HALTED + program).stdout.split() == [text] * 4


def test_a_fork_in_the_middle_of_a_write(desk):
    program = """
    if os.fork() == 0:
        print(pool["cache"].value, pool.cache, session.cache)
        pool.cache = "own"
        print(session.cache, flush=True)
        os._exit(0)
    os.wait()
    released.set()
    """
    assert desk.python(HALTED + program).stdout.split() == ["slow", "slow", "slow", "own"]


def test_a_write_from_the_socket_is_current_once_it_is_answered(desk):
    program = """
    import json, os, socket, cvarkit
    class Pool(cvarkit.Group, namespace="POOL"):
        threads: int = 0
    pool = Pool()
    with cvarkit.serve(), socket.socket(socket.AF_UNIX) as client:
        client.connect(f"sockets/{os.getpid()}.sock")
        replies = client.makefile()
        for count in range(1, 100):
            new = [{"name": "POOL_THREADS", "text": str(count)}]
            client.send(json.dumps({"version": 1, "op": "write", "set": new}).encode() + b"\\n")
            replies.readline()
            assert vars(pool)["threads"] == count
    """
    desk.python(program)


def test_writes_during_the_exit_are_current(desk):
    program = """
    import atexit, threading
    def last_words():
        pool.threads = 1
        print(pool.threads)
        ending.set()
        daemon.join()
    atexit.register(last_words)
    import cvarkit
    class Pool(cvarkit.Group, namespace="POOL"):
        threads: int = 0
    def write():
        ending.wait()
        pool.threads = 2
        print(pool.threads)
    pool, ending = Pool(), threading.Event()
    daemon = threading.Thread(target=write, daemon=True)
    daemon.start()
    """
    ran = desk.python(program)
    assert (ran.stdout, ran.stderr) == ("1\n2\n", "")


def test_torch_compile_takes_the_branch_that_python_takes(desk):
    """The fault lay in Dynamo's tracing, which is the same for every backend."""
    program = """
    import datetime, enum, pathlib, typing, torch, cvarkit
    class Idle(enum.Enum):
        SPIN, PARK = "spin", "park"
    class Engine(cvarkit.Group, namespace="ENGINE"):
        limit: int | None = None
        fused: bool = False
        scale: float = 1.0
        mode: typing.Literal["a", "b"] = "a"
        name: str = "x"
        idle: Idle = Idle.SPIN
        cores: list[int] = cvarkit.var([0])
        sizes: tuple[int, ...] = (1,)
        trace: pathlib.Path | None = None
    e = Engine(cvarkit.child("session"))
    # Each holds at first, and no longer after its write.
    cases = [
        (lambda: e.limit is None, {"limit": 3}),
        (lambda: e.limit == 3, {"limit": 4}),
        (lambda: e.limit in (4, 5), {"limit": None}),
        (lambda: not e.fused, {"fused": True}),
        (lambda: e.scale < 2, {"scale": 2.5}),
        (lambda: e.mode == "a", {"mode": "b"}),
        (lambda: e.name in ("x", "y"), {"name": "z"}),
        (lambda: e.idle is Idle.SPIN, {"idle": Idle.PARK}),
        (lambda: 0 in e.cores, {"cores": [1]}),
        (lambda: e.sizes == (1,), {"sizes": (2,)}),
        (lambda: e.trace is None, {"trace": "t"}),
    ]
    zero = torch.zeros(1)
    for fullgraph in (False, True):
        for holds, write in cases:
            torch.compiler.reset()
            step = torch.compile(
                lambda x: x + 1 if holds() else x - 1, backend="eager", fullgraph=fullgraph
            )
            assert step(zero).item() == 1, write
            Engine().update(**write)
            assert step(zero).item() == -1, write
        for variable in Engine():
            variable.reset()

    @torch.compile(backend="eager")
    def writes_and_makes_a_group(x, limit):
        Engine().limit = limit
        return x + (e.limit or 0) + (Engine().limit or 0)
    assert [writes_and_makes_a_group(zero, limit).item() for limit in (1, 2, None)] == [2, 4, 0]
    """
    desk.write("program.py", program)
    desk.with_torch()


def test_a_mock_of_a_group_has_its_fields_and_no_others():
    for fake in (mock.create_autospec(Pool, instance=True), mock.Mock(spec=Pool)):
        assert (hasattr(fake, "threads"), hasattr(fake, "threds")) == (True, False)
