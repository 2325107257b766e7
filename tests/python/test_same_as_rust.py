"""The reference is `twin.rs`, which declares the same group with the macro."""

import json
import random
import subprocess
from datetime import timedelta
from pathlib import Path
from typing import Literal

import pytest
from conftest import ROOT

import cvarkit
from cvarkit import var


class Pool(cvarkit.Group, namespace="POOL", category="RUNTIME/THREADS"):
    """The thread pool."""

    threads: int = var(
        8, min=1, max=256, env="OMP_NUM_THREADS", old_name="POOL_SIZE", doc="Worker threads."
    )
    spare: int | None = var(None, at_most="POOL_THREADS", scope="all_eq", verbosity="tuner_basic")
    pin: bool = var(False, name="PINNED", scope="readonly")
    load: float = var(0.5, min=0, max=1)
    label: str = var("pool", deprecated="use POOL_NAME")
    cache: Path = var("~/.cache")
    stack: cvarkit.Size = var("2M", max="1G")
    timeout: timedelta = timedelta(milliseconds=10)
    idle: Literal["spin", "park"] = "park"
    cores: list[int] = var([0, 1])
    hosts: tuple[str, ...] = var(("a",), separator=";")
    token: str | None = var(None, secret=True)


def assert_same(env):
    env = {"HOME": "/home/u", **env}
    twin = subprocess.check_output(ROOT / "target/debug/examples/python_twin", env=env, text=True)
    first, rest = twin.split("\n", 1)
    registry = cvarkit.Registry(env=env)
    try:
        Pool(registry)
    except cvarkit.Error as error:
        outcome, expected = (error.kind.replace("_", ""), str(error)), (first.lower(), rest)
    else:
        outcome, expected = (registry.fingerprint(), registry.dump()), (first, json.loads(rest))
    assert outcome == expected


@pytest.mark.parametrize(
    "env",
    [
        {},
        {"POOL_THREADS": "1", "POOL_PARAM_THREADS": "2", "POOL_CVAR_THREADS": "3"},
        {"OMP_NUM_THREADS": "5", "POOL_SIZE": "6"},
        {"POOL_THREADS": "0", "POOL_PINNED": "ture", "POOL_IDLE": "spn"},
        {"POOL_SPARE": "9"},
        {"POOL_TOKEN": "hunter2", "POOL_HOSTS": "a,b; c", "POOL_CORES": "1, 2"},
    ],
)
def test_names_precedence_and_errors(env):
    assert_same(env)


def test_generated_settings():
    names = [variable.name for variable in Pool(cvarkit.Registry(env={}))]
    texts = ["", " 4 ", "-1", "0.5", "inf", "2G", "1h", "On", "SPIN", "~/x", "1,2", "é", "9" * 30]
    chance = random.Random(17)
    for _ in range(300):
        assert_same({name: chance.choice(texts) for name in chance.sample(names, 2)})
