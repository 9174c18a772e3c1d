"""Turn claims about reinforcement learning into statistical tests."""

# Every pytest run imports this package, so nothing is loaded until it is asked for.
lazy from curiosity.arm import Arm, run_folder
lazy from curiosity.errors import CuriosityError
lazy from curiosity.results import read_results
lazy from curiosity.study.finding import Finding, Published
lazy from curiosity.study.study import Study

__all__ = ["Arm", "CuriosityError", "Finding", "Published", "Study", "read_results", "run_folder"]
