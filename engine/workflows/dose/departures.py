"""The dose-response steps from the genes' benchmark doses to gene sets and points of departure."""

import math
from dataclasses import asdict, dataclass
from typing import get_type_hints

import pandas as pd

from exprism.engine.data.dataset import Dataset
from exprism.engine.data.gene_sets import Collection
from exprism.engine.dose.bmd import departure
from exprism.engine.dose.bmd.departure import Departure
from exprism.engine.dose.bmd.protocols import PROTOCOLS
from exprism.engine.dose.bmd.selection import BELOW_THE_DOSES
from exprism.engine.steps import Cost, step
from exprism.engine.workflows.dose import benchmark
from exprism.engine.workflows.dose.series import chosen_compound, series_plan
from exprism.engine.workflows.dose_settings import DoseSettings
from exprism.engine.workflows.shared_steps import membership

# For each gene's membership of a set, if every gene has a BMD.
_MEMBER_SECONDS = 1e-6


@dataclass(frozen=True)
class Potency:
    """What the benchmark doses say of one compound."""

    genes: pd.DataFrame
    """Its `bmd_table`."""
    kept: pd.DataFrame
    """The rows of the genes that respond, and whose BMD is not rejected."""
    sets: pd.DataFrame | None
    """The BMDs by gene set, most sensitive first; None without gene sets."""
    departures: list[Departure]
    """The first is the headline. An inactive compound has none."""
    active: bool
    below_the_doses: int
    """The genes that have made their whole response at the lowest dose, and so have no BMD."""

    @property
    def headline_dose(self) -> float:
        """The point of departure: 0 if it lies below the doses, and infinite if there is none."""
        if not self.departures:
            return math.inf
        first = self.departures[0]
        return 0 if first.basis == departure.BELOW_THE_LOWEST_DOSE else first.bmdl

    @property
    def departure_table(self) -> pd.DataFrame:
        types = get_type_hints(Departure)
        return pd.DataFrame(map(asdict, self.departures), columns=list(types)).astype(types)


def _potency(
    data: Dataset, settings: DoseSettings, compound: str, collection: Collection | None
) -> Potency:
    steps = (data, settings, compound)
    genes, screened = benchmark.bmd_table(*steps), benchmark.screen(*steps)
    responding = genes[screened.responding]
    kept, sets = benchmark.kept(responding), None
    departures = departure.gene_departures(kept)
    if collection:
        matched = membership(data, settings, collection)
        members = departure.set_members(matched, kept)
        sets = departure.set_summary(matched, members, PROTOCOLS[settings.protocol].min_coverage)
        departures = [*departure.set_departures(sets, members), *departures]
        sets = sets.reset_index(drop=True)
    below = int((responding["rejected"] == BELOW_THE_DOSES).sum())
    lowest = benchmark.model_fits(*steps).lowest_dose
    # The most sensitive genes have no BMD then, and the others would put the point too high.
    if below >= departure.RANK and not (departures and departures[0].bmd <= lowest):
        departures.insert(0, departure.below_the_doses(below, lowest))
    return Potency(genes, kept, sets, departures if screened.active else [], screened.active, below)


def _cost(
    data: Dataset, settings: DoseSettings, compounds: tuple[str, ...], collection: Collection | None
) -> Cost:
    seconds = sum(benchmark.bounding_cost(data, settings, name).seconds for name in compounds)
    if collection:
        sets = membership(data, settings, collection)
        modelled = sum(len(benchmark.screen(data, settings, name).rows) for name in compounds)
        seconds += _MEMBER_SECONDS * len(sets.entry_set) * modelled / len(sets.genes)
    return Cost("Finding confidence bounds", seconds, behind_slider=True)


@step(benchmark.bmd_table, membership, cost=_cost)
def potencies(
    data: Dataset, settings: DoseSettings, compounds: tuple[str, ...], collection: Collection | None
) -> dict[str, Potency]:
    """Of several compounds, so that one job brings all that follows a moved benchmark response."""
    return {name: _potency(data, settings, name, collection) for name in compounds}


def with_other_parts(data: Dataset, settings: DoseSettings) -> tuple[str, ...]:
    """The chosen series and, if it only stands for a parted series, the other part."""
    plan, chosen = series_plan(data, settings), chosen_compound(data, settings)
    if chosen.casefold() == (settings.compound or "").strip().casefold():
        return (chosen,)
    others = (name for name in plan.parts_with(chosen) if not plan.obstacle(name))
    return tuple(dict.fromkeys([chosen, *others]))


def part_potencies(data: Dataset, settings: DoseSettings) -> dict[str, Potency]:
    """Of the series `with_other_parts`, with the data's gene sets."""
    return potencies(data, settings, with_other_parts(data, settings), data.gene_sets)


def potency(data: Dataset, settings: DoseSettings) -> Potency:
    """Of the chosen compound."""
    return part_potencies(data, settings)[chosen_compound(data, settings)]


def most_sensitive_first(
    data: Dataset, settings: DoseSettings, results: dict[str, Potency]
) -> list[str]:
    """The series `with_other_parts`, by their points of departure."""
    return sorted(with_other_parts(data, settings), key=lambda name: results[name].headline_dose)


def departure_table(data: Dataset, settings: DoseSettings) -> pd.DataFrame:
    """The points of departure. Those of a parted series are each part's, in a column `series`."""
    results = part_potencies(data, settings)
    if len(results) == 1:
        return potency(data, settings).departure_table
    names = most_sensitive_first(data, settings, results)
    tables = (results[name].departure_table.assign(series=name) for name in names)
    return pd.concat(tables, ignore_index=True)
