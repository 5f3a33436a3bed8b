"""The joint test: which cell types carry a gene's change, learned across genes."""

from cssam.methods.joint.gene_lists import Joint

__all__ = ["Joint"]
