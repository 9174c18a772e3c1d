"""A job that a worker is training."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from curiosity.runs.job import Job
from curiosity.runs.run import Run
from curiosity.runs.store import Claim


class Flight:
    """Stores its run the moment it ends, even while the main thread is busy elsewhere."""

    def __init__(
        self, job: Job, claim: Claim, future: Future, on_landing: Callable[[Flight], None]
    ) -> None:
        self.job = job
        self.future = future
        self.run: Run | None = None
        self.error: BaseException | None = None
        self._claim = claim
        self._on_landing = on_landing
        self._landing = threading.Lock()
        future.add_done_callback(self._land)

    def _land(self, future: Future) -> None:
        with self._landing:
            try:
                outcome = future.result()
                if isinstance(outcome, BaseException):
                    self.error = outcome
                else:
                    self.run = self.job.save(outcome)
            except Exception as error:  # raised again in the main thread
                self.error = error
            self._claim.release()
        self._on_landing(self)

    def abandon(self) -> None:
        """Let another process train this run, after any write that is under way."""
        with self._landing:
            self._claim.release()
