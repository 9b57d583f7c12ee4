"""A Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from statewalk.model.errors import OptionError, import_extra

_CONNECT_SECONDS = 10
_WAIT_FOR_A_WORKER_SECONDS = 60


@contextmanager
def cluster_at(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the scheduler at `address`, and how many tasks its workers run at once."""
    distributed = import_extra("distributed", extra="dask")
    hint = "Give the address that `dask scheduler` prints, and start `dask worker` with it."
    try:
        # A client that refuses its address cannot be closed, so the address is checked first.
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise OptionError(f"cannot reach a Dask scheduler at {address!r}", hint=hint) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER_SECONDS)
        except TimeoutError:
            raise OptionError(f"the scheduler at {address!r} has no workers", hint=hint) from None
        yield client.get_executor(pure=False), sum(client.nthreads().values())
