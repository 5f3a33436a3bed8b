# Rscript methylation_peers.R FOLDER METHOD...
# Reads betas.bin (CpGs x samples) and samples.tsv there. Each method writes its CPU seconds, and
# then CpGs x cell types of a score (higher is surer) and of the FDR, to METHOD.bin.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
sheet <- read.delim("samples.tsv", row.names = 1)
shares <- as.matrix(sheet[-1])
betas <- matrix(readBin("betas.bin", "double", file.size("betas.bin") / 8), ncol = nrow(sheet))
dimnames(betas) <- list(paste0("cg", seq_len(nrow(betas))), rownames(sheet))
design <- data.frame(case = factor(sheet$case), row.names = rownames(sheet))

from_p <- function(p) list(-p, apply(p, 2, p.adjust, "BH"))
methods <- list(
  TOAST = function() {
    fit <- TOAST::fitModel(TOAST::makeDesign(design, shares), betas)
    from_p(sapply(colnames(shares), function(type) {
      TOAST::csTest(fit, "case", type, verbose = FALSE, sort = FALSE)$p_value
    }))
  },
  CeDAR = function() {
    fit <- TOAST::cedar(betas, shares, design, factor.to.test = "case",
                        cutoff.tree = c("pval", 0.01), tree.type = "single", parallel.core = 1)
    probability <- fit$tree_res$single$pp[, colnames(shares)]
    list(probability, apply(1 - probability, 2, function(false) {
      (cumsum(sort(false)) / seq_along(false))[rank(false, ties.method = "max")]
    }))
  },
  CellDMC = function() from_p(sapply(EpiDISH::CellDMC(betas, sheet$case, shares)$coe, `[[`, "p")),
  TCA = function() {
    fit <- TCA::tca(betas, shares, C1 = as.matrix(sheet[1]), log_file = NULL, verbose = FALSE)
    from_p(fit$gammas_hat_pvals)
  }
)
for (name in arguments[-1]) {
  # Loading is no part of the time.
  if (name %in% c("CellDMC", "TCA")) lapply(c("Matrix", sub("CellDMC", "EpiDISH", name)), loadNamespace)
  seconds <- system.time(found <- methods[[name]]())
  writeBin(c(sum(seconds[-3]), unlist(found, use.names = FALSE)), paste0(name, ".bin"))
}
