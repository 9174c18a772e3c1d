"""The cores and devices that a job may really use."""

import contextlib
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from curiosity.errors import SettingError

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def usable_cores() -> int:
    """The fewest that the process's affinity, its cgroups and its Slurm allocation allow."""
    limits = [os.process_cpu_count() or 1, *_cgroup_quotas()]
    granted = os.getenv("SLURM_CPUS_PER_TASK") or os.getenv("SLURM_CPUS_ON_NODE") or ""
    return max(1, min(limits + ([int(granted)] if granted.isdecimal() else [])))


def _cgroup_quotas() -> Iterator[int]:
    groups = ["/"]
    with contextlib.suppress(OSError):
        groups += re.findall(r"^\d+:(?:|cpu|cpu,cpuacct):(/.*)", MEMBERSHIP.read_text(), re.M)
    for group in {each for name in groups for each in (Path(name), *Path(name).parents)}:
        below = group.relative_to("/")
        second = [CGROUPS / below / "cpu.max"]
        first = [CGROUPS / "cpu" / below / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
        for files in (second, first):  # the two versions of cgroups
            with contextlib.suppress(OSError, ValueError):  # no limit is "max" or -1
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                if quota > 0:
                    yield math.ceil(quota / period)


def visible_devices(gpus: Sequence[str], sharing: int) -> list[str]:
    """This process's share of `gpus`, as CUDA_VISIBLE_DEVICES must name them."""
    devices = [str(gpu).strip() for gpu in (gpus.split(",") if isinstance(gpus, str) else gpus)]
    if not devices or not all(re.fullmatch(r"[0-9]+|(GPU|MIG)-[\w/-]+", d) for d in devices):
        raise SettingError(f"GPUs are numbers or UUIDs, such as 0,1, not {','.join(devices)!r}.")
    if (given := os.getenv("CUDA_VISIBLE_DEVICES")) is not None:
        # CUDA stops reading at an entry that is no device, so -1 hides them all.
        allowed = [d.strip() for d in re.split(r"(?:^|,)\s*-", given)[0].split(",") if d.strip()]
        if all(d.isdecimal() and int(d) < len(allowed) for d in devices):
            devices = [allowed[int(d)] for d in devices]  # numbered as in `cuda:1`
        elif not set(devices) <= set(allowed):
            raise SettingError(
                f"The GPUs {','.join(devices)} are not all among those that this job was given: "
                f"CUDA_VISIBLE_DEVICES is {given!r}, and they are numbered from 0."
            )
    place = int(os.getenv("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % sharing
    return devices[place::sharing] or [devices[place % len(devices)]]
