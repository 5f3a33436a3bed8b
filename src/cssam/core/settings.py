"""The typed description of a study, from which the schema and the defaults come."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    # For the stages that still read their settings as a mapping.
    def get(self, key: str, default: Any = None) -> Any:
        key = "validation" if key == "validate" else key
        return default if (value := getattr(self, key, None)) is None else value

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key)

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def keys(self) -> set[str]:
        return set(self.model_fields_set)


class Source(Settings):
    """Where values and samples come from."""

    geo: str | None = None
    platform: str | None = None
    table: str | None = None
    expression: str | None = None
    sheet: str | None = None
    samples: str | None = None
    annotation: str | None = None
    select: dict[str, list[str]] = {}


class Reference(Source):
    """Sorted samples or single cells."""

    column: str
    donor: str | None = None


class ProportionSource(Settings):
    columns: list[str] | None = None
    table: str | None = None
    parse: str | None = None
    markers: str | None = None
    signature: str | None = None
    reference: Reference | None = None
    merge: dict[str, list[str]] = {}
    drop: list[str] = []
    rest: Literal["other", "rescale"] = "other"


class Group(Settings):
    column: str
    reference: str | None = None


class Sides(Settings):
    case: list[str]
    reference: list[str] | None = None


class Factor(Settings):
    reference: str | None = None
    genotypes: list[str] | None = None
    probabilities: list[str] | None = None


class NormalScoresOptions(Settings):
    decreasing: bool = False
    tails: Literal["corrected", "normal"] = "corrected"
    significance: Literal["auto", "sidak"] = "auto"
    level: float = 0.05


class Study(Source):
    raw: bool = False
    cel: str | None = None
    layout: str | None = None
    transcripts: str | None = None
    values: Literal["auto", "log2", "log10", "linear", "counts", "beta"] = "auto"
    normalize: Literal["auto", "none", "quantile", "counts"] = "auto"
    proportions: ProportionSource | None = None
    profiles: str | Reference | None = None
    validation: Literal["pure_samples"] | None = Field(None, alias="validate")
    group: Group | None = None
    contrasts: dict[str, Sides] = {}
    factors: dict[str, Factor] = {}
    formula: str | None = None
    terms: list[str] = []
    covariates: list[str] = []
    categories: list[str] = []
    numbers: list[str] = []
    block: str | None = None
    scale: Literal["log2", "linear"] = "log2"
    tests: list[str] | None = None
    normal_scores: NormalScoresOptions = NormalScoresOptions()
    gene_sets: list[str] = []
    top_variable: int | None = None
    permutations: int | Literal["all"] = 10_000
    relabel: Literal["matched", "free"] | None = None
    as_published: bool = False
    seed: int = 1
    shards: int | None = None
    simulated: bool = False

    @property
    def is_compared(self) -> bool:
        """Whether there is something to test, or the run stops at its quality report."""
        return bool(self.group or self.factors or self.formula)

    @property
    def matches(self) -> bool:
        """Whether relabellings keep composition and covariates. The paper's do not."""
        return self.relabel == "matched" if self.relabel else not self.as_published
