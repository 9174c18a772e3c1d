"""Workers of a dask.distributed cluster."""

import time
from collections.abc import Callable

from curiosity.errors import SettingError
from curiosity.workers.executor import Workers

try:
    import distributed
except ImportError as error:
    raise SettingError(
        "Training on a scheduler needs dask.distributed. Install curiosity-claims with its "
        "`cluster` extra."
    ) from error


class ClusterWorkers(Workers):
    deaths = (*Workers.deaths, distributed.KilledWorker)

    def __init__(self, address: str, say: Callable[[str], None]) -> None:
        try:
            self._client = distributed.Client(address, set_as_default=False, timeout=10)
        except (OSError, ValueError) as error:
            raise SettingError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        super().__init__(self._client.get_executor(pure=False), count=1)
        if not self._client.nthreads():
            say(f"The scheduler at {address} has no workers yet. Waiting for one.")

    def count(self) -> int:
        """One run a worker process. With none yet, one queued run wakes an adaptive cluster."""
        count = len(self._client.nthreads())
        if count == 0:  # waiting for the cluster does not count against a run's time limit
            self._submitted.update(dict.fromkeys(self._submitted, time.monotonic()))
        return max(1, count)

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
