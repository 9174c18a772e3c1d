import json
import re
import shlex

import numpy as np
import pytest

from curiosity.cli import main


class Compare:
    """`curiosity compare`, asked for means, so that the right answer is plain arithmetic."""

    def __init__(self, capsys):
        self._capsys = capsys

    def _run(self, arguments):
        code = main(["compare", *shlex.split(arguments), "--json"])
        return code, self._capsys.readouterr()

    def finding(self, arguments):
        estimand = "mean" if "--above" in arguments else "difference"
        code, printed = self._run(f"--estimand {estimand} {arguments}")
        assert code != 2, printed.err
        return json.loads(printed.out)

    def __call__(self, arguments):
        """The estimate, and the runs of each arm."""
        finding = self.finding(arguments)
        return finding["estimate"], [len(arm["values"]) for arm in finding["arms"]]

    def values(self, arguments):
        return [np.array(arm["values"], float).tolist() for arm in self.finding(arguments)["arms"]]

    def refusal(self, arguments):
        code, printed = self._run(arguments)
        assert code == 2, printed.out
        return printed.err

    def advised(self, arguments, flag):
        """The arguments, with the flag as their refusal spells it."""
        refusal = self.refusal(arguments)
        advice = re.search(rf"{flag}( '[^']*'| [^\s,(]+)?" if " " not in flag else flag, refusal)
        assert advice, refusal
        return f"{arguments} {advice[0].rstrip('.')}"


@pytest.fixture
def compare(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Compare(capsys)
