"""The joint test: which cell types carry a gene's change, learned across genes."""
