"""Carries the messages of `agree`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from ._errors import Error, refusal

# The tag that Rust's `MpiTransport` uses.
MPI_TAG = 0x6376


class MpiLink:
    def __init__(self, own: Any) -> None:
        self.own, self.rank, self.size = own, own.Get_rank(), own.Get_size()

    def send(self, to: int, message: bytes) -> None:
        self.own.send(message, to)

    def receive(self, source: int) -> Any:
        return self.own.recv(source=source)

    def finish(self) -> None:
        self.own.Free()


def over_mpi(communicator: Any) -> MpiLink:
    # `Dup` would run the very allreduce whose settings may differ among the ranks.
    group = communicator.Get_group()
    own = communicator.Create_group(group, MPI_TAG)
    group.Free()
    return MpiLink(own)


class StoreLink:
    """Each message is a key. A rank that never comes is an error after the store's timeout."""

    def __init__(self, store: Any, rank: int, size: int) -> None:
        self.store, self.rank, self.size = store, rank, size
        # torchrun keeps its store, with the keys of ranks that have died, across restarts.
        attempt = f"cvarkit/{os.environ.get('TORCHELASTIC_RESTART_COUNT', '0')}"
        self.call = f"{attempt}/{store.add(f'{attempt}/calls/{rank}', 1)}"
        self.counts: dict[tuple[int, int], int] = {}

    def next_key(self, source: int, to: int) -> str:
        self.counts[source, to] = self.counts.get((source, to), 0) + 1
        return f"{self.call}/{source}/{to}/{self.counts[source, to]}"

    def send(self, to: int, message: bytes) -> None:
        # Some stores take an empty value for a missing one.
        self.store.set(self.next_key(self.rank, to), b">" + message)

    def receive(self, source: int) -> Any:
        return self.store.get(self.next_key(source, self.rank))[1:]

    def finish(self) -> None:
        """Rank 0 may host the store, so it must not end before all have their report."""
        if self.store.add(f"{self.call}/finished", 1) == self.size:
            self.store.set(f"{self.call}/all", b">")
        elif self.rank == 0:
            self.store.wait([f"{self.call}/all"])


def over_store(store: Any, rank: int | None, size: int | None) -> StoreLink:
    try:
        rank = int(os.environ["RANK"]) if rank is None else rank
        size = int(os.environ["WORLD_SIZE"]) if size is None else size
    except (KeyError, ValueError):
        why = "pass rank and size, since the environment has no numbers in RANK and WORLD_SIZE"
        raise refusal("transport", f"the ranks cannot compare: {why}") from None
    if not 0 <= rank < size:
        raise refusal("transport", f"the ranks cannot compare: rank {rank} is not one of {size}")
    return StoreLink(store, rank, size)


@contextlib.contextmanager
def link_of(over: Any, rank: int | None, size: int | None) -> Iterator[MpiLink | StoreLink]:
    link: MpiLink | StoreLink
    if hasattr(over, "Create_group") and rank is None and size is None:
        link = over_mpi(over)
    elif hasattr(over, "compare_set"):
        link = over_store(over, rank, size)
    else:
        raise TypeError("pass an mpi4py intracommunicator alone, or a store of torch.distributed")
    # After any other exception a rank is lost, and waiting for it would only take time.
    try:
        yield link
    except Error:
        link.finish()
        raise
    link.finish()
