"""Workers of a dask.distributed cluster."""

from curiosity.errors import SettingError
from curiosity.runs.workers import Workers

try:
    import distributed
except ImportError as error:
    raise SettingError(
        "Training on a scheduler needs dask.distributed. Install curiosity-claims with its "
        "`cluster` extra."
    ) from error


class ClusterWorkers(Workers):
    deaths = (*Workers.deaths, distributed.KilledWorker)

    def __init__(self, address: str) -> None:
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SettingError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        super().__init__(self._client.get_executor(pure=False), count=1)

    def count(self) -> int:
        """One run a worker process. With none yet, one queued run wakes an adaptive cluster."""
        return max(1, len(self._client.nthreads()))

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
