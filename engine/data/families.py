"""The Families record: pedigrees with their traits and marker genotypes."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from exprism.engine.arrays import Bools, Floats, Ints, Texts
from exprism.engine.data.panel import Panel, as_dosages

MALE, FEMALE = 1, 2


@dataclass(frozen=True, eq=False)
class Families:
    """People in complete pedigrees: everyone has two listed parents or none."""

    people: pd.DataFrame
    """Text columns family, person, father, mother ("" for a founder) and twin ("" unless identical
    twins share a label), and sex (1 male, 2 female, 0 unknown). Parents precede their children.
    Where the files have them, also household (text, "" for none) and proband (bool)."""
    traits: pd.DataFrame
    """A row a person, by position; floats, NaN for missing."""
    covariates: pd.DataFrame
    """As traits."""
    markers: pd.DataFrame
    """The markers for IBD in map order, X last: name, chromosome (int), position_cm. Where the
    files have them, also position_bp, female_cm, male_cm, and the names allele1 and allele2."""
    genotypes: NDArray[np.uint8]
    """(people, markers, 2); alleles count from 1, and 0 is missing. A male's X is a homozygote."""
    frequencies: Floats
    """(markers, most alleles); column a - 1 is the frequency of allele a."""
    problems: pd.DataFrame
    """Mendelian inconsistencies that were blanked: family, marker, detail."""
    notes: tuple[str, ...] = ()
    """A sentence, with its count, for everything that was dropped, added or assumed."""
    factors: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Phenotypes that are text or have two values, as text by person; "" for missing."""
    x_chromosome: int = 0
    """The number that stands for X, which is above every autosome's; 0 without X markers."""
    panel: Panel | None = None
    """All markers, where those for IBD are a subset."""
    inferred_covariates: tuple[str, ...] = ()
    """The covariates that are known by their titles alone, and that no data file declares."""

    @cached_property
    def typed(self) -> Bools:
        """Who has a genotype at some marker."""
        return np.asarray(self.genotypes.any(axis=(1, 2)))

    @property
    def male(self) -> Bools:
        """Who is male."""
        return np.asarray(self.people["sex"] == MALE)

    @property
    def marker_count(self) -> int:
        """How many markers there are, used for IBD or not."""
        return len(self.markers if self.panel is None else self.panel)

    @property
    def on_x(self) -> Bools:
        """Which markers are on the X chromosome."""
        return np.asarray(self.markers["chromosome"] == self.x_chromosome)

    @property
    def position_bp(self) -> Floats:
        """The markers' base-pair positions; NaN if unknown."""
        return np.array(self.markers.reindex(columns=["position_bp"])["position_bp"], np.float64)

    @property
    def female_cm(self) -> Floats:
        """The markers' positions on the female map, or else on the only one."""
        return np.array(self.markers.get("female_cm", self.markers["position_cm"]), np.float64)

    @property
    def male_cm(self) -> Floats:
        """The markers' positions on the male map, or else on the only one."""
        return np.array(self.markers.get("male_cm", self.markers["position_cm"]), np.float64)

    @property
    def households(self) -> Ints:
        """Each person's household, numbered from 0; -1 for none."""
        if "household" not in self.people:
            return np.full(len(self.people), -1)
        labels = self.people["household"]
        return np.asarray(pd.factorize(labels.mask(labels == ""))[0], dtype=np.int64)

    @property
    def probands(self) -> Bools:
        """Through whom the families were ascertained."""
        return np.array(self.people.get("proband", np.zeros(len(self.people))), dtype=bool)

    def chromosome_labels(self, numbers: ArrayLike) -> Texts:
        """What tables and plots call these chromosomes: "7" or "X"."""
        distinct, inverse = np.unique(numbers, return_inverse=True)
        labels = ["X" if 0 < number == self.x_chromosome else str(number) for number in distinct]
        return np.array(labels, dtype=object)[inverse]

    def chromosome_number(self, label: str) -> int:
        """The number for a label such as "7", "chr7" or "X"; 0 if it has none."""
        bare = label.strip().lower().removeprefix("chr")
        if bare == "x":
            return self.x_chromosome
        return int(bare) if bare.isdecimal() else 0

    @cached_property
    def snps(self) -> Panel:
        """Every marker of at most two alleles, whatever the size of the study."""
        if self.panel is not None:
            return self.panel
        two_alleles = self.genotypes.max(axis=0, initial=0).max(axis=1) <= 2
        panel = Panel.of(self.markers[two_alleles], as_dosages(self.genotypes[:, two_alleles]))
        return panel.without(~self.typed)

    @cached_property
    def key(self) -> str:
        """A hash of the content. Parts that are absent add nothing to it."""
        digest = hashlib.sha256()
        for table in (self.people, self.traits, self.covariates, self.markers):
            digest.update(repr(table.to_dict("list")).encode())
        for array in (self.genotypes, self.frequencies):
            digest.update(array.tobytes())
        panel_key = None if self.panel is None else self.panel.key
        parts = self.factors.to_dict("list"), self.x_chromosome, panel_key, self.inferred_covariates
        for part in filter(None, parts):
            digest.update(repr(part).encode())
        return digest.hexdigest()


def map_length(markers: pd.DataFrame) -> float:
    """The centimorgans between each chromosome's first and last marker, in all."""
    positions = markers.groupby("chromosome")["position_cm"]
    return float((positions.max() - positions.min()).sum())
