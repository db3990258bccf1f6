"""The pedigree's kinship, sibships and generations, as cached steps."""

import numpy as np

from exprism.engine.arrays import Floats
from exprism.engine.data.families import Families
from exprism.engine.data.pedigree import pedigrees
from exprism.engine.genetics.kinship import Block, kinship_blocks
from exprism.engine.genetics.pedigree_layout import generations
from exprism.engine.genetics.sibships import Sibships
from exprism.engine.steps import step
from exprism.engine.workflows.linkage_settings import LinkageSettings


def pedigree_kinship(families: Families) -> tuple[Block, ...]:
    """Autosomal, in whole families."""
    return _kinship(families, None)


@step()
def _kinship(families: Families, _: None) -> tuple[Block, ...]:
    return kinship_blocks(families)


def pedigree_sibships(families: Families) -> Sibships:
    """Of full sibs."""
    return _sibships(families, None)


@step()
def _sibships(families: Families, _: None) -> Sibships:
    return Sibships.of(families)


@step()
def centred_generation(families: Families, settings: LinkageSettings) -> Floats:
    """Each person's generation, counted from the youngest of the family, less the mean."""
    generation = np.zeros(len(families.people))
    for pedigree in pedigrees(families.people):
        own = generations(pedigree)
        generation[pedigree.rows] = own.max() - own
    return np.asarray(generation - generation.mean())
