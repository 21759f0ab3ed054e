# lme4's figures for the mixed models of the lab on grouped data.
source("tests/r/common.R")
library(lme4)

sleep <- transform(subset(shipped("sleepstudy"), Days >= 2), nights = Days - 2)

figures <- function(formula, rows) {
  fit <- lmer(formula, rows)
  list(
    fixed = unname(fixef(fit)),
    std_error = unname(sqrt(diag(as.matrix(vcov(fit))))),
    covariance = as.vector(VarCorr(fit)$Subject),
    sigma = sigma(fit),
    people = rownames(ranef(fit)$Subject),
    random = unname(as.matrix(ranef(fit)$Subject)),
    fitted = unname(fitted(fit)),
    late = unname(predict(fit, subset(sleep, nights > 3)))
  )
}

save_fixture("mixed", list(
  intercepts = figures(Reaction ~ nights + (1 | Subject), sleep),
  slopes = figures(Reaction ~ nights + (nights | Subject), sleep),
  mixed = figures(Reaction ~ nights + (nights | Subject), subset(sleep, nights <= 3))
))
