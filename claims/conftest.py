"""The shipped claims' first seed, and their report's title and introduction."""

from fixtures.design import FIRST_SEED

INTRODUCTION = """\
The claims of two public studies of curiosity bonuses, a
[maze study](https://github.com/25621/ai-learning-guides) and the Snake study
[Curiosity Killed the Snake](https://github.com/Saheb/rl-snake), tested on new runs at the published
budgets. ICM is the intrinsic curiosity module (Pathak et al. 2017), and RND is random network
distillation (Burda et al. 2018).
"""


def pytest_claims_describe() -> tuple[str, str]:
    return "Which claims about curiosity hold?", INTRODUCTION


def pytest_claims_first_seed() -> int:
    return FIRST_SEED
