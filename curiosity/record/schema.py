"""The shape of `claims.json`, as plain dictionaries.

In memory every number is a real float, infinite and NaN included. `storage.py` turns them into
strict JSON and back.
"""

from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

FORMAT = 2

ClaimVerdict = Literal["supported", "refuted", "inconclusive", "incomplete", "error"]
Mode = Literal["claims", "replay", "audit", "nightly"]
CheckOutcome = Literal["same", "changed", "processor", "unrepeatable", "unexplained"]

type Seed = int | str  # a result file may name its runs

if TYPE_CHECKING:
    type Bound = float
    type Measured = Any
else:  # in the file, an open bound and a repeated curve are null
    type Bound = float | None
    type Measured = int | float | list[int | float | list[int | float | list]] | None


class Series(TypedDict):
    """One metric of one arm: a number, curve or grid for each seed."""

    name: str
    seeds: list[Seed]
    values: list[Measured]


class Origin(TypedDict):
    """What an arm's runs depended on besides its function's name and settings."""

    setup: dict[str, str]  # a digest of each of the test's patches and the arm's declared inputs
    variables: list[str]  # the environment variables that the test patched, without their values
    files: dict[str, str]  # a digest of each project file that a run read
    home: str | None  # the test file or script that defines the function, if one does
    code: str  # a digest of what the function uses of that file
    libraries: dict[str, str]
    results: list[str]  # the names of what a run returned


class ArmRecord(TypedDict):
    """What is known of one arm, as trained by one version of the code on one processor."""

    id: str  # function and settings only: the same on every machine
    label: str
    function: str | None  # None for runs read from a file
    settings: dict[str, Any]
    runs: dict[str, tuple[float, float]]  # seed -> CPU seconds, wall seconds
    digests: dict[str, str]  # seed -> a digest of all the run's results
    metrics: dict[str, Series]  # by the metric's identity
    adopted: NotRequired[list[int]]  # seeds trained before an edit, and kept by --claims-adopt
    origin: NotRequired[Origin]  # not of runs from a file, or of those that format 1 recorded


class Read(TypedDict):
    """A claim's use of one series. `queries.values_of` fetches the values."""

    arm: str  # key into Record["arms"]
    metric: str  # key into ArmRecord["metrics"]
    seeds: list[Seed]


class ArmValues(TypedDict):
    """The values of one arm behind a finding."""

    arm: str
    label: str
    weight: float | None  # in a contrast; across tasks, 1 for the first side and -1 for the second
    task: str | None  # in a claim across tasks
    seeds: list[Seed]
    values: list[float]


class Design(TypedDict):
    min_seeds: int
    max_seeds: int
    first_seed: int | None  # None for runs read from a file
    confidence: float  # overall, across every look
    paired: bool
    sequential: bool  # the interval holds after every seed at once
    range: tuple[float, float] | None  # the values that a run can take, if the claim states them


class Bounds(TypedDict):
    low: Bound  # -inf and inf where open
    high: Bound


class PublishedRecord(TypedDict):
    text: str
    value: float | None
    runs: list[list[float]] | None  # the source's own per-seed values, in the order of the arms
    contained: bool | None  # whether the interval holds `value`


class FindingRecord(TypedDict):
    label: str | None
    description: str  # "ratio of score, ICM / PPO"
    subject: str  # "ICM / PPO"
    estimand: str
    metric: str
    metric_id: str
    unit: str | None
    region: Bounds
    estimate: float
    low: Bound
    high: Bound
    level: float
    method: str
    notes: list[str]
    seeds: int  # an arm; the smallest count if they differ
    verdict: ClaimVerdict
    seeds_needed: int | None  # a rough total that would settle an inconclusive finding
    design: Design
    published: PublishedRecord | None
    arms: list[ArmValues]


class ExhibitSeries(Read):
    label: str
    x: str | None  # key of the metric that holds the x axis, for the same arm and seeds


class Exhibit(TypedDict):
    title: str
    kind: Literal["numbers", "curves", "heatmap"]
    metric: str
    x: str | None
    hints: dict[str, Any]
    series: list[ExhibitSeries]


class Group(TypedDict):
    name: str
    statement: str
    cells: int  # how many claims the whole group has


class Expected(TypedDict):
    verdict: Literal["refuted", "inconclusive"]
    reason: str


class LaterAttempt(TypedDict):
    """A later job that reached no verdict on a claim, and so did not replace it."""

    verdict: ClaimVerdict
    message: str
    job: str


class Comparison(TypedDict):
    """Tonight's values of one metric of one arm against the baseline's."""

    arm: str  # the arm's id
    label: str
    metric: str
    metric_id: str
    baseline_seeds: int
    seeds: int
    baseline_median: float
    median: float
    shift: float  # in the metric's own units
    shift_in_deviations: float | None  # None where that has no meaning
    p_value: float
    threshold: float
    detectable_shift: float  # in standard deviations, caught four nights in five
    alarm: bool
    # Not in format 1:
    baseline_arm: NotRequired[str]  # its key there
    outside: NotRequired[int]  # fresh runs outside the baseline's range
    outside_p_value: NotRequired[float]
    detectable_outside: NotRequired[int | None]  # the fewest that would raise an alarm
    baseline_values: NotRequired[list[float]]
    values: NotRequired[list[float]]


class Moved(TypedDict):
    metric: str
    seed: int
    was: float
    now: float
    size: float  # in the recorded seeds' standard deviations


class Check(TypedDict):
    """Recorded seeds of one arm, trained again."""

    arm: str  # its key in the audited record or the baseline
    label: str
    seeds: list[int]
    outcome: CheckOutcome
    seed: int | None  # one whose results differ
    changes: list[str]  # to files, settings and libraries
    processor: str | None  # the record's, if it is another
    moved: Moved | None  # the number that moved most


class Lead(TypedDict):
    """Where to start on a failed audit or night."""

    commits: list[str]  # since the record's, newest first
    repeat: str  # shell commands
    bisect: str | None


class Claim(TypedDict):
    id: str  # the pytest node id
    path: list[str]  # the file, any classes, and the test function
    name: str  # the test's name without "test_" or parameters
    cell: str | None  # the parameter id
    order: list[int]  # within the file: the line, then the parameters' indices
    statement: str
    details: str
    section: str  # the test module's docstring
    markers: list[str]
    group: Group | None
    expected: Expected | None
    verdict: ClaimVerdict
    message: str | None  # why there is no verdict
    job: str  # key into Record["jobs"]
    findings: list[FindingRecord]
    exhibits: list[Exhibit]
    preconditions: list[str]
    reads: list[Read]  # the numbers that a nightly job compares
    arms: list[str]  # every arm that the claim used
    refutes_group: bool  # even with its error rate divided among the group's findings
    later_attempt: NotRequired[LaterAttempt]
    # In an audit or a night:
    checks: NotRequired[list[Check]]
    lead: NotRequired[Lead]
    # In a night only:
    confirmed: NotRequired[list[tuple[str, str]]]  # the baseline's series that retraining repeats
    lost: NotRequired[list[str]]  # the baseline's numbers that were neither confirmed nor compared
    reversals: NotRequired[list[str]]  # findings that the baseline supports and tonight refutes
    irrefutable: NotRequired[int]  # those that tonight's seeds were too few to refute
    changes: NotRequired[list[str]]  # to the files, settings and libraries of compared arms
    comparisons: NotRequired[list[Comparison]]
    not_compared: NotRequired[list[str]]
    added: NotRequired[bool]
    edits: NotRequired[list[str]]
    baseline_verdict: NotRequired[ClaimVerdict]


class JobRecord(TypedDict):
    """What produced some of the claims."""

    started: str  # ISO 8601, UTC
    wall_seconds: float
    selection: str  # the -m and -k expressions and the shard
    commit: str | None
    dirty: bool
    versions: dict[str, str]
    processor: str
    cores: int
    workers: int | None
    first_seed: int
    fixed_seeds: int | None
    min_seeds: NotRequired[int | None]  # no claim was judged on fewer


class BaselineRecord(TypedDict):
    file: str
    commit: str | None
    false_alarm_rate: float
    family: int  # the comparisons that share that rate
    claims: list[str]  # the ids of all its claims
    removed: list[str]  # those that no longer exist
    problems: NotRequired[list[str]]  # selected claims that were not compared


class Trend(TypedDict):
    """One number, night by night."""

    label: str
    metric: str
    nights: list[tuple[str, float, float, float]]  # the start, the median and the two quartiles


class Record(TypedDict):
    format: int
    mode: Mode
    title: str
    introduction: str
    replayed_from: str | None
    baseline: BaselineRecord | None
    jobs: dict[str, JobRecord]
    claims: list[Claim]
    arms: dict[str, ArmRecord]
    history: NotRequired[list[Trend]]


def new_record(mode: Mode = "claims") -> Record:
    return Record(
        format=FORMAT,
        mode=mode,
        title="Claims",
        introduction="",
        replayed_from=None,
        baseline=None,
        jobs={},
        claims=[],
        arms={},
    )
