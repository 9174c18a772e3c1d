"""The shipped claims' first seed, and their report's title and introduction."""

from fixtures.design import FIRST_SEED

INTRODUCTION = """\
The claims of two public studies of curiosity bonuses, a
[maze study](https://github.com/25621/ai-learning-guides) and the Snake study
[Curiosity Killed the Snake](https://github.com/Saheb/rl-snake), tested on new runs at the published
budgets. ICM is the intrinsic curiosity module (Pathak et al. 2017), and RND is random network
distillation (Burda et al. 2018).

The claims were worded after looking at seeds below 6,000. Commit `7757949` then registered their
definitions, regions and caps for seeds from 10,000, none of which had been trained. The two sets
of seeds are never pooled. The registration asks the published report for 64 seeds in the maze, 256
for H4, 32 for other PPO and 24 for DQN, and each finding states how many it has. A claim that is
missing below has not been run for this report, and its absence is no verdict.
"""


def pytest_claims_describe() -> tuple[str, str]:
    return "Which claims about curiosity hold?", INTRODUCTION


def pytest_claims_first_seed() -> int:
    return FIRST_SEED
