"""Every gene test, under the name that users give it."""

from cssam.methods.adjusted import Adjusted
from cssam.methods.cell_type import CellType
from cssam.methods.gene_test import GeneTest
from cssam.methods.joint.gene_lists import Joint
from cssam.methods.normal_scores.procedure import NormalScores
from cssam.methods.omnibus import Omnibus
from cssam.methods.whole_tissue import WholeTissue

TESTS: dict[str, type[GeneTest]] = {
    "whole_tissue": WholeTissue,
    "cell_type": CellType,
    "adjusted": Adjusted,
    "omnibus": Omnibus,
    "joint": Joint,
    "normal_scores": NormalScores,
}

DEFAULT_TESTS = ("whole_tissue", "cell_type", "adjusted", "omnibus", "joint")
