"""Threads, workers and clients. Each runs in a process of its own, so that a hang fails it."""

import pytest

POOL = """
        import cvarkit
        class Pool(cvarkit.Group, namespace="POOL"):
            low: int = cvarkit.var(0, at_most="POOL_THREADS")
            threads: int = cvarkit.var(8, validate=lambda count: count > 0)
            rank: int = 0
            token: str | None = cvarkit.var("none", secret=True)
"""


def test_no_callback_deadlocks_against_the_interpreter(desk):
    program = """
        import logging, os, subprocess, sys, threading, time, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        sys.setswitchinterval(1e-5)
        # A buffered file has a lock of Python's own, which a fork can leave shut.
        handler = logging.Handler()
        handler.emit = lambda record: time.sleep(0)
        logging.basicConfig(level=logging.INFO, handlers=[handler])
        pool, heard = Pool(), []
        def watcher(change):
            time.sleep(0)
            heard.append((change.previous, change.value))
            pool.rank += 1
        pool["threads"].watch(watcher)
        cvarkit.serve()

        @pool.patch(threads=3)
        def abandoned():
            yield
        def write(turn):
            pool.threads = turn + 1
        def patch(turn):
            next(abandoned())
        def watch(turn):
            with Pool(cvarkit.child("session"))["threads"].watch(lambda change: cvarkit.dump()):
                pool["low"].reset()
        def client(turn):
            if turn % 20 == 0:
                line = ["cvar", "set", "--pid", str(os.getpid()), f"POOL_THREADS={turn + 1}"]
                subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
        def fork(turn):
            if turn % 20 == 0:
                if (pid := os.fork()) == 0:
                    pool.threads = 7
                    os._exit(0)
                assert os.waitpid(pid, 0)[1] == 0

        from concurrent.futures import ThreadPoolExecutor
        jobs = [write, write, write, patch, watch, client]
        with ThreadPoolExecutor(len(jobs)) as threads:
            done = threads.map(lambda job: [job(turn) for turn in range(500)], jobs)
            [fork(turn) for turn in range(500)]
            list(done)
        assert len(heard) > 1000 and heard[-1][1] == pool.threads
        assert all(one[1] == later[0] for one, later in zip(heard, heard[1:]))
    """
    assert desk.python(POOL + program).stderr == ""


def test_a_fork_does_not_hang_while_the_sockets_threads_enter_the_interpreter(desk):
    client = """
        import json, socket, sys
        client = socket.socket(socket.AF_UNIX)
        client.connect(sys.argv[1])
        write = {"version": 1, "op": "write", "set": [{"name": "POOL_RANK", "text": "1"}]}
        replies = client.makefile()
        while client.send(json.dumps(write).encode() + b"\\n"):
            replies.readline()
    """
    program = """
        import os, subprocess, sys, time, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        pool = Pool()
        cvarkit.serve()
        line = [sys.executable, "client.py", f"sockets/{os.getpid()}.sock"]
        clients = [subprocess.Popen(line) for _ in range(3)]
        while not pool.rank:
            time.sleep(0.01)
        for _ in range(1000):
            if os.fork() == 0:
                os._exit(0)
            assert os.wait()[1] == 0
        for client in clients:
            client.kill()
    """
    desk.write("client.py", client)
    desk.python(POOL + program)


def test_a_process_ends_while_clients_and_daemons_write(desk):
    program = """
        import json, os, socket, threading, time
        pool = Pool()
        pool["threads"].watch(lambda change: time.sleep(0.001))
        cvarkit.serve()
        patch = pool.patch(threads=5)
        patch.__enter__()
        def write():
            while True:
                pool.threads = pool.threads % 9 + 1
        threading.Thread(target=write, daemon=True).start()
        client = socket.socket(socket.AF_UNIX)
        client.connect(f"sockets/{os.getpid()}.sock")
        for count in range(1, 100):
            new = [{"name": "POOL_THREADS", "text": str(count)}]
            client.send(json.dumps({"version": 1, "op": "write", "set": new}).encode() + b"\\n")
        assert b'"ok":true' in client.recv(100)
    """
    desk.write("program.py", POOL + program)
    ran = desk.shell("for _ in {1..20}; do python program.py || exit; done; ls sockets")
    assert (ran.stdout, ran.stderr) == ("", "")


def test_the_command_reaches_a_served_registry(desk):
    program = """
        import os
        pool = Pool()
        with cvarkit.serve():
            for count in (0, 3):
                os.system(f"cvar set --pid {os.getpid()} POOL_THREADS={count}")
        print(pool.threads, os.listdir("sockets"))
    """
    ran = desk.python(POOL + program)
    assert ran.stdout == "POOL_THREADS = 3\n3 []\n"
    assert "its validator returned False" in ran.stderr


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_get_the_parents_values(desk, method):
    program = f"""
        import multiprocessing
        def work():
            class Late(cvarkit.Group, namespace="LATE"):
                depth: int = 1
            pool = Pool()
            return pool.low, pool.threads, pool.rank, pool.token, Late().depth

        if __name__ == "__main__":
            cvarkit.configure(sources={{"command line": {{"LATE_DEPTH": 2}}}})
            work()
            Pool().update(low=20, threads=30, token=None)
            context = multiprocessing.get_context({method!r})
            with context.Pool(1, initializer=cvarkit.handover()) as workers:
                print(workers.apply(work))
        else:
            Pool()
    """
    assert desk.python(POOL + program, POOL_RANK=5).stdout == "(20, 30, 5, None, 2)\n"


def test_a_worker_without_the_environment_gets_the_drivers_values(desk):
    program = """
        import os, pickle, subprocess, sys
        class Fixed(cvarkit.Group, namespace="FIXED"):
            stack: int = cvarkit.var(1, scope="readonly")
        pool = Pool()
        if sys.argv[1:]:
            pickle.load(sys.stdin.buffer)()
            print(pool.threads, pool.rank, Fixed().stack)
        else:
            Fixed()
            line, own = [sys.executable, __file__, "worker"], {"POOL_RANK": "7"}
            subprocess.run(line, input=pickle.dumps(cvarkit.handover()), env=own, check=True)
    """
    ran = desk.python(POOL + program, POOL_THREADS=3, FIXED_STACK=2)
    assert (ran.stdout, ran.stderr) == ("3 7 2\n", "")


def test_a_change_of_the_environment_that_nothing_read_is_told_at_the_exit(desk):
    program = """
        import os
        pool = Pool()
        os.environ["POOL_THREADS"] = "2"
        print(pool.threads)
    """
    ran = desk.python(POOL + program)
    assert (ran.stdout, ran.stderr.count("POOL_THREADS changed in os.environ")) == ("8\n", 1)


def test_the_import_loads_nothing_heavy(desk):
    program = """
        import sys
        before = set(sys.modules)
        import cvarkit
        print(*sorted(name for name in set(sys.modules) - before if "cvarkit" not in name))
    """
    assert set(desk.python(program).stdout.split()) <= {"__future__", "atexit"}


def test_a_worker_keeps_what_is_its_own_by_design(desk):
    program = """
        import pickle, subprocess, sys, cvarkit
        class Job(cvarkit.Group, namespace="JOB"):
            card: int = cvarkit.var(0, per_rank=True)
            lane: int = cvarkit.var(0, per_rank=True)
            seed: int = cvarkit.var(0, per_rank=True)
            local_rank: int = 0
            lora_rank: int = 0
        job = Job()
        if sys.argv[1:]:
            pickle.load(sys.stdin.buffer)()
            print(job.card, job.lane, job.seed, job.local_rank, job.lora_rank)
        else:
            job.seed = 9
            line = [sys.executable, __file__, "worker"]
            own = {"JOB_CARD": "5", "JOB_LOCAL_RANK": "6"}
            subprocess.run(line, input=pickle.dumps(cvarkit.handover()), env=own, check=True)
    """
    ran = desk.python(program, JOB_CARD=1, JOB_LANE=2, JOB_LOCAL_RANK=3, JOB_LORA_RANK=4)
    assert (ran.stdout, ran.stderr) == ("5 0 9 6 4\n", "")
