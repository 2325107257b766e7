import asyncio
import copy
import gc
import logging
import pickle
import weakref
from decimal import Decimal
from fractions import Fraction
from typing import Literal
from unittest import mock

import pytest

import cvarkit
from cvarkit import var


def even(number):
    if number == 13:
        raise KeyError("a fault of the validator's")
    if number % 2:
        raise ValueError("write an even number")


class Pool(cvarkit.Group, namespace="POOL", category="THREADS"):
    low: int = var(1, at_most="POOL_THREADS")
    threads: int = var(8, min=1, max=256)
    warps: int = var(4, validate=even)
    load: float = var(0.5, validate=lambda load: load < 2)
    stages: Literal[1, 2] = 2
    cores: list[int] = var([0])
    token: str = var("", secret=True, validate=lambda text: text.isalnum())


@pytest.fixture
def pool():
    return Pool(cvarkit.Registry(env={"POOL_THREADS": "16"}))


@pytest.mark.parametrize(
    ("field", "value", "kind", "words"),
    [
        ("threads", 0, "illegal_value", "from a run-time write is too small (legal: an integer"),
        ("threads", 10**50, "unparsable", "legal"),
        ("threads", True, "wrong_type", "is a bool"),
        ("threads", 2.0, "wrong_type", "is a float"),
        ("threads", "4", "wrong_type", "is a string"),
        ("threads", None, "illegal_value", "is no value"),
        ("threads", {}, "wrong_type", "cannot hold this dict"),
        ("low", 17, "constraint", "must not exceed"),
        ("warps", 3, "illegal_value", "write an even number"),
        ("load", 2, "illegal_value", "returned False"),
        ("load", float("nan"), "illegal_value", "not a number"),
        ("stages", True, "wrong_type", "is a bool"),
        ("cores", [1, 2.5], "illegal_value", '"2.5"'),
        ("token", "\ud800", "wrong_type", "cannot hold this str"),
        ("token", "a b", "illegal_value", "<redacted>"),
    ],
)
def test_a_refused_write_explains_itself_and_changes_nothing(pool, field, value, kind, words):
    before = repr(pool), pool.token
    with pytest.raises(cvarkit.Error) as raised:
        pool.update(**{"stages": 1, field: value})
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kind, error.problems[0].variable) == (kind, pool[field].name)
    assert words in str(error)
    assert (repr(pool), pool.token) == before


@pytest.mark.parametrize("value", [1, Fraction(1), Decimal(1)])
def test_a_float_takes_any_number(pool, value):
    pool.load = value
    assert (pool.load, type(pool.load)) == (1.0, float)


def test_a_fault_of_a_validator_reaches_the_writer(pool):
    with pytest.raises(KeyError, match="fault of the validator"):
        pool.warps = 13
    assert pool.warps == 4


def test_slips_do_not_pass_in_silence(pool):
    with pytest.raises(AttributeError, match="did you mean threads"):
        pool.thraeds = 4
    with pytest.raises(cvarkit.Error, match="did you mean threads"):
        pool.patch(thraeds=4)
    with pytest.raises(AttributeError, match=r"Pool\(\).threads"):
        Pool.threads = 4
    with pytest.raises(AttributeError, match="instance"):
        bool(Pool.threads)
    with pytest.raises(TypeError, match="instance"):
        bool(Pool.cores)
    with pytest.raises(TypeError, match="handover"):
        pickle.dumps(pool)
    with pytest.raises(TypeError, match=r"such as `Pool\(\)`"):
        cvarkit.fingerprint(Pool)
    with pytest.raises(TypeError, match="takes a Registry"):
        Pool("session 7")
    with pytest.raises(TypeError, match="a function"):
        pool["threads"].watch(None)
    assert ("threads" in pool, "thraeds" in pool) == (True, False)


def test_a_list_is_a_copy_and_a_copy_of_a_group_is_not(pool):
    pool.cores.append(1)
    copy.deepcopy(pool).cores += [2]
    assert pool.cores == [0, 2]


def test_reset_and_freeze(pool):
    pool.threads = 4
    del pool.threads
    assert (pool.threads, str(pool["threads"].origin)) == (16, "environment POOL_THREADS")
    pool["threads"].freeze()
    with pytest.raises(cvarkit.Error, match="frozen"):
        pool["threads"].set_text("2")
    assert pool.threads == 16


@pytest.mark.parametrize(("field", "mine", "mocked"), [("threads", 3, 5), ("cores", [3], [5])])
def test_a_mock_puts_back_the_value_that_it_found(pool, field, mine, mocked):
    setattr(pool, field, mine)
    with mock.patch.object(pool, field, mocked):
        assert getattr(pool, field) == pool[field].value == mocked
    assert getattr(pool, field) == pool[field].value == mine
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(pool, field, mocked)
    assert getattr(pool, field) == pool[field].value == mine


def test_a_patch_that_an_exception_drops_leaves_that_exception(pool):
    def entered_patch():
        patch = pool.patch(threads=2)
        patch.__enter__()
        return patch

    heard = []
    pool["threads"].watch(lambda change: heard.append(change.value))
    with pytest.raises(ZeroDivisionError):
        _ = [entered_patch(), 1 / 0]
    assert (pool.threads, heard) == (16, [2, 16])


def test_a_patch_is_one_transaction_and_restores_origins(pool):
    def fail():
        with pool.patch(low=32, threads=64) as same:
            assert (same.low, pool.threads, pool["threads"].origin.kind) == (32, 64, "runtime")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    with pytest.raises(cvarkit.Error), pool.patch(threads=2, warps=3):
        pytest.fail("the block ran")
    assert (pool.low, pool.threads) == (1, 16)
    assert (pool["low"].origin.kind, pool["threads"].origin.kind) == ("default", "env")


def test_a_patch_decorates_each_kind_of_function(pool):
    patch = pool.patch(threads=2)

    @patch
    def plain(depth):
        return [*(plain(depth - 1) if depth else []), pool.threads]

    @patch
    async def coroutine():
        await asyncio.sleep(0)
        return pool.threads

    @patch
    def generator():
        yield pool.threads

    assert (pool.threads, plain.__name__) == (16, "plain")
    assert (plain(1), asyncio.run(coroutine()), list(generator())) == ([2, 2], 2, [2])
    abandoned = generator()
    next(abandoned)
    del abandoned
    assert pool.threads == 16


def test_watchers_hear_changes_until_closed_and_may_write(pool, caplog):
    heard = []

    def watcher(change):
        heard.append((change.name, change.previous, change.value, change.origin.kind))
        pool.warps = 6
        raise KeyError

    pool["stages"].watch(watcher)
    with pool["warps"].watch(lambda change: heard.append(change.value)):
        gc.collect()
        pool.stages = 1
    pool.warps = 8
    del pool.stages
    assert heard == [("POOL_STAGES", 2, 1, "runtime"), 6, ("POOL_STAGES", 1, 2, "default")]
    assert "a watcher of POOL_STAGES failed" in caplog.text


def test_an_interrupt_in_a_watcher_reaches_the_writer(pool):
    def interrupted(change):
        raise KeyboardInterrupt

    pool["threads"].watch(interrupted)
    with pytest.raises(KeyboardInterrupt):
        pool.threads = 2


def test_a_child_follows_until_it_is_written(registry):
    session = registry.child("session 7")
    pool, own = Pool(registry), Pool(session)
    pool.threads = 4
    assert (own.threads, registry.fingerprint(pool)) == (4, session.fingerprint(own))
    session.update({"pool_threads": 2, "POOL_STAGES": 1})
    assert (pool.threads, own.threads, session.find("POOL_STAGES").value) == (4, 2, 1)
    assert registry.fingerprint("POOL_THREADS") != session.fingerprint(own["threads"])
    with pytest.raises(cvarkit.Error, match='in the child "session 7"'):
        pool.low = 3
    with pytest.raises(cvarkit.Error, match="another registry"):
        registry.fingerprint(own)
    assert registry.dump()["children"][0]["name"] == "session 7"


def test_a_child_is_freed_although_its_watcher_refers_to_it(registry):
    def session():
        child = registry.child("session")
        pool = Pool(child)
        pool["threads"].watch(lambda change: pool.threads)
        return weakref.ref(child)

    child = session()
    gc.collect()
    assert child() is None
    assert "children" not in registry.dump()


def test_enumerating(registry):
    pool = Pool(registry)
    assert [one.name for one in registry.variables("threads")] == [one.name for one in pool]
    with pytest.raises(cvarkit.Error, match="did you mean POOL_THREADS") as raised:
        registry.find("POOL_THREDS")
    assert raised.value.problems[0].suggestion == "POOL_THREADS"


def test_traces_reach_logging_without_secrets(caplog):
    caplog.set_level(logging.INFO, "cvarkit")
    registry = cvarkit.Registry(env={"POOL_THREADS": "2", "POOL_TOKEN": "hunter2"})
    pool = Pool(registry)
    pool.update(threads=3, token="hunter3")
    with pytest.raises(cvarkit.Error):
        pool.threads = 0
    records = [one for one in caplog.records if one.cvar["variable"] == "POOL_THREADS"]
    assert [(one.levelname, one.getMessage().split(":")[0]) for one in records] == [
        ("INFO", "set at start-up"),
        ("INFO", "written"),
        ("WARNING", "refused"),
    ]
    assert (records[1].cvar["previous"], records[1].cvar["value"]) == ("2", "3")
    assert "hunter" not in f"{caplog.text} {pool} {pool['token']} {registry.dump()}"


def test_secrets_that_nobody_declared_are_hidden_too(caplog):
    class Store(cvarkit.Group, namespace="STORE"):
        url: str = var("", validate=lambda url: " " not in url)
        api_key: str = ""

    caplog.set_level(logging.INFO, "cvarkit")
    registry = cvarkit.Registry(env={"STORE_URL": "redis://u:hunter2@h"})
    store = Store(registry)
    store.api_key = "hunter3"
    with pytest.raises(cvarkit.Error) as raised:
        store.url = "redis://u:hunter4@h /"
    shown = f"{store} {store['url']} {registry.dump()} {raised.value} {caplog.text}"
    assert "hunter" not in shown
    assert "redis://u:<redacted>@h" in repr(store)
    assert (store.url, store.api_key) == ("redis://u:hunter2@h", "hunter3")
