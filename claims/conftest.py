"""The title and introduction of the shipped claims' report."""

INTRODUCTION = """\
The claims of two public studies of curiosity bonuses, a
[maze study](https://github.com/25621/ai-learning-guides) and the Snake study
[Curiosity Killed the Snake](https://github.com/Saheb/rl-snake), tested on new runs at the published
budgets. ICM is the intrinsic curiosity module (Pathak et al. 2017), RND is random network
distillation (Burda et al. 2018), and every claim's region was fixed before these runs. The
estimands were not: **the choice of medians was made after seeing seeds 0 to 95**, so verdicts on
those seeds are suggestive, and await a replication on fresh ones. The published figures are means,
or single runs.
"""


def pytest_claims_describe() -> tuple[str, str]:
    return "Which claims about curiosity hold?", INTRODUCTION
