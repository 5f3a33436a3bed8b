"""The figures and claims of Shen-Orr et al. (2010)."""
