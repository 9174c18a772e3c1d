"""An arm's fingerprint: what this process hands to its runs. What they then read is recorded."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from curiosity.arm import Arm
from curiosity.errors import SettingError
from curiosity.keys.inputs import content_digest
from curiosity.keys.libraries import PYTHON
from curiosity.keys.modules import module_source, project_root
from curiosity.keys.patches import Patches, active_patches
from curiosity.keys.reach import Reach
from curiosity.keys.values import digest

OWN_CODE = "its function or something that it uses"


@dataclass(frozen=True, eq=False)
class Fingerprint:
    digest: str
    parts: dict[str, str]  # the digest of each, under the words that name it in a message
    root: str
    reach: Reach
    patches: Patches
    modules: dict[str, str]  # the digest of each project module that the arm is seen to reach
    inputs: dict[str, str]  # and of each declared input

    def key(self, seed: int) -> str:
        return run_key(self.digest, self.patches.variables, seed)


def run_key(fingerprint: str, patched_variables: Iterable[str], seed: int) -> str:
    # The values of patched variables are recorded with the run, which keeps them private.
    return digest([fingerprint, sorted(patched_variables), seed])[:32]


def fingerprint(arm: Arm) -> Fingerprint:
    reach = Reach()
    call = reach.describe([arm.function, arm.resolved], arm.module)
    patches = active_patches(reach)
    patched = {
        f"the patch of {address}": digest(reach.describe(patches.values[address], arm.module))
        for address in sorted(patches.values, key=str)
    }
    try:
        inputs = {str(path): content_digest(path) for path in arm.inputs}
    except OSError as error:
        raise SettingError(f"{arm.label} has an input that cannot be read: {error}") from error
    parts = {
        "the version of Python": PYTHON,
        **patched,
        **{f"{v.module}.{v.name}": value[0] for v, value in sorted(reach.globals.items())},
        **{
            f"{path.name} (input {number})": inputs[str(path)]
            for number, path in enumerate(arm.inputs, 1)
        },
        OWN_CODE: digest([call, reach.sent_code]),
    }
    sources = {name: module_source(name) for name in sorted(reach.modules)}
    modules = {name: source.digest() for name, source in sources.items() if source}
    root = project_root(arm.module) or os.getcwd()
    return Fingerprint(digest(parts), parts, root, reach, patches, modules, inputs)
