"""The per-gene model in words, for a methods paragraph."""

import numpy as np

from exprism.engine.arrays import Floats
from exprism.engine.design.gene_model import GeneModel
from exprism.engine.design.study_design import StudyDesign

CITATIONS = (
    "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Statistical Applications in Genetics and Molecular "
    "Biology 3:Article 3.",
    "Law CW, Chen Y, Shi W, Smyth GK (2014). Voom: precision weights unlock linear model analysis "
    "tools for RNA-seq read counts. Genome Biology 15:R29.",
    "Smyth GK, Michaud J, Scott H (2005). The use of within-array replicate spots for assessing "
    "differential expression in microarray experiments. Bioinformatics 21:2067-2075.",
)


def levelling_sentence(model: GeneModel) -> str:
    """What was done to two-colour channels before the fit; "" if nothing."""
    if not model.offsets.any():
        return ""
    bends = "log ratios were straightened by loess (Yang et al. 2002), and "
    bends = bends if len(model.offsets) > 1 else ""
    return (
        f"For tests and fold changes, {bends}the channels were shifted so that the log ratios "
        "of unchanged genes were zero."
    )


def weighting_sentence(design: StudyDesign, variances: Floats | None) -> str:
    """Names the condition whose noise the tests allow for; "" if they weight all alike."""
    if variances is None:
        return ""
    return (
        f"Across all genes, replicates of {design.cells.levels[variances.argmax()]} had "
        f"{variances.max():.1f} times the usual variance, so each condition was weighted by its "
        "precision."
    )


def model_sentences(model: GeneModel) -> str:
    """From the linear model to the moderated variances."""
    design, prior = model.design, model.prior
    sentences = [
        levelling_sentence(model),
        f"A linear model was fitted to each gene, {design.adjustment_phrase}.",
    ]
    if model.is_counts:
        sentences.append("Counts were given voom's precision weights (Law et al. 2014).")
    sentences.append(weighting_sentence(design, model.cell_variances))
    if design.random_block:
        sentences.append(
            f"Samples of one {design.random_block[0]} had a consensus correlation of "
            f"{model.correlation:.2f} (Smyth et al. 2005)."
        )
    if model.block_errors:
        sentences.append(
            "Each gene was tested against its own variances between and within those blocks, both "
            "moderated by empirical Bayes (Smyth 2004), with Satterthwaite's degrees of freedom."
        )
    elif prior.df > 0:
        towards = "a trend with the genes' mean level" if prior.trended else "a common value"
        df = "infinite" if np.isinf(prior.df) else f"{prior.df:.1f}"
        sentences.append(
            f"Variances were moderated towards {towards} by empirical Bayes, with {df} prior "
            "degrees of freedom (Smyth 2004)."
        )
    return " ".join(filter(None, sentences))
