# What an R user would write for one large model: the fit, a second fit that tries a bend, and a bare PDF.
# usage: Rscript peer.R config.yaml      (needs data.table, fixest, lmerTest and yaml)
model <- yaml::read_yaml(commandArgs(TRUE)[1])$models[[1]]
threads <- parallel::detectCores()
table <- data.table::fread("data.csv", nThread = threads)

estimate <- function(text) {
  typed <- as.formula(text)
  if (grepl("+ (1", text, fixed = TRUE)) {
    lmerTest::lmer(typed, table, control = lme4::lmerControl(calc.derivs = FALSE))
  } else if (is.null(model$family)) {
    fixest::feols(typed, table, cluster = model$cluster, nthreads = threads)
  } else {
    fixest::feglm(typed, table, family = model$family, nthreads = threads)
  }
}
fits <- lapply(c(model$formula, sub("~", "~ I(input_0^2) +", model$formula)), estimate)

pdf("peer.pdf", paper = "a4")
for (fit in fits) {
  plot.new()
  legend("topleft", legend = capture.output(summary(fit)), bty = "n", cex = 0.5)
}
shown <- round(seq(1, nrow(table), length.out = 20000))
expected <- fitted(fits[[1]])[shown]
miss <- table$outcome[shown] - expected
par(mfrow = c(2, 2))
plot(expected, miss, pch = ".")
plot(table$input_0[shown], miss, pch = ".")
qqnorm(miss, pch = ".")
hist(miss)
graphics.off()
