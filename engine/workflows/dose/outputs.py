"""Every output table of the dose-response workflow, by file name."""

import pandas as pd

from exprism.engine.data.dataset import Dataset
from exprism.engine.design.marking import marked
from exprism.engine.tables import Outputs
from exprism.engine.workflows.dose import benchmark, tables
from exprism.engine.workflows.dose.caveats import confounders
from exprism.engine.workflows.dose.departures import departure_table, potency
from exprism.engine.workflows.dose.series import chosen_compound, series_design, series_plan
from exprism.engine.workflows.dose_settings import DoseSettings


def output_tables(data: Dataset, settings: DoseSettings) -> Outputs:
    """The tables that these data and settings give."""
    compound = chosen_compound(data, settings)
    outputs: dict[str, pd.DataFrame] = {
        "trend": tables.trend_table(data, settings),
        "clusters": tables.membership_table(data, settings),
        "cluster-summary": tables.cluster_table(data, settings),
    }
    if settings.bmd:
        result = potency(data, settings)
        outputs |= {
            "bmd-models": benchmark.model_table(data, settings, compound, None),
            "bmd": result.genes,
            "departure": departure_table(data, settings),
        }
        if result.sets is not None:
            outputs["bmd-sets"] = result.sets
    batches = confounders(series_design(data, settings, compound))
    outputs = {name: marked(table, batches) for name, table in outputs.items()}
    outputs["isotonic-means"] = tables.isotonic_table(data, settings)
    if len(series_plan(data, settings).series) > 1:
        outputs["compounds"] = tables.compound_table(data, settings)
    return outputs
