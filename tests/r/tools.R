# Pairwise comparisons, type III tests, the negative binomial, exact tests, and weighted classes.
source("tests/r/common.R")
suppressMessages({library(car); library(emmeans); library(nnet); library(MASS)})
d <- read.csv("tests/r/awkward.csv", stringsAsFactors = TRUE)
d$o <- ordered(d$o, c("low", "mid", "high", "top"))
d$burst <- d$count * d$k %/% 2
cars <- shipped("mtcars")
plain <- function(table) unname(as.matrix(table))
tight <- glm.control(epsilon = 1e-14, maxit = 200)
out <- list()

linear <- lm(y ~ x + gappy + g, d, weights = w, na.action = na.exclude)
logit <- glm(yes ~ x + gappy + g, binomial, d, na.action = na.exclude)
out$rows <- lapply(list(lm = linear, glm = logit), function(fit) list(
  fitted = unname(fitted(fit)), resid = unname(resid(fit)), vcov = plain(vcov(fit)),
  pearson = unname(resid(fit, "pearson")), dfbetas = plain(dfbetas(fit))[-c(3, 7), ]
))
out$own_intervals <- plain(suppressWarnings(predict(lm(y ~ x, d, weights = w), interval = "prediction")))
out$new_rows <- plain(predict(lm(y ~ x + g, d[1:40, ]), d[41:60, ], interval = "prediction", level = 0.9))

compare <- function(fit, name, adjust) {
  table <- summary(pairs(suppressMessages(emmeans(fit, name)), adjust = adjust), infer = TRUE)
  list(names = as.character(table$contrast), table = plain(table[c(2, 3, 7, 8, 5, 6)]))
}
crossed <- lm(y ~ g * h + g * x + flag + log(z), d)
out$pairs <- sapply(c("tukey", "bonferroni", "none"), compare, fit = crossed, name = "g", simplify = FALSE)
out$pairs_logit <- compare(glm(yes ~ x + factor(k) + h, binomial, d), "k", "tukey")
out$pairs_ordered <- compare(lm(y ~ o + x, d), "o", "tukey")

sums <- list(g = "contr.sum", h = "contr.sum")
out$type3 <- plain(Anova(lm(y ~ g * h + x * h, d, contrasts = sums), type = 3))[-1, ]
out$type3_logit <- plain(Anova(glm(yes ~ flag * h + x, binomial, d, contrasts = list(flag = "contr.sum", h = "contr.sum")), type = 3))

whole <- function(fit) list(
  table = plain(coef(summary(fit))), aic = AIC(fit), bic = BIC(fit), deviance = deviance(fit),
  null_deviance = fit$null.deviance, theta = fit$theta, limits = plain(suppressMessages(confint(fit)))
)
counts <- glm.nb(burst ~ x + g + offset(log(w)), d, control = glm.control(1e-12, 200))
out$negbin <- whole(counts)
out$negbin_weighted <- whole(glm.nb(burst ~ x + h, d, weights = w, control = glm.control(1e-12, 200)))
out$negbin_nested <- unname(unlist(anova(update(counts, . ~ . - g), counts)[2, 7:8]))
out$log_binomial <- whole(glm(yes ~ h + flag, binomial("log"), d, control = tight))
rare <- glm(yes ~ I(x > 5) + h, binomial("log"), d, start = c(-1, 0, 0), control = tight)
out$log_grouped <- plain(coef(summary(rare)))

exact <- function(test) unname(c(test$estimate, test$p.value, test$conf.int))
out$fisher <- exact(fisher.test(table(d$h, d$yes)))
out$fisher_empty <- exact(fisher.test(matrix(c(7, 2, 0, 5), 2), conf.level = 0.9))[2:3]
out$mantel <- exact(mantelhaen.test(table(d$h, d$yes, d$g), exact = TRUE))

# Each class's average probability, or a difference of two, with its delta-method error.
delta <- function(fit, f) {
  b <- if (inherits(fit, "polr")) c(coef(fit), fit$zeta) else c(t(coef(fit)))
  gradient <- sapply(seq_along(b), function(j) {
    step <- replace(0 * b, j, 1e-5)
    (f(b + step) - f(b - step)) / 2e-5
  })
  unname(cbind(f(b), sqrt(diag(gradient %*% vcov(fit) %*% t(gradient)))))
}
classes <- function(fit, chances) {
  average <- function(b, x = d$x, v = d$h == "v") colSums(chances(b, cbind(x + 0 * d$x, v)) * d$w) / sum(d$w)
  list(
    table = delta(fit, identity), deviance = deviance(fit), aic = AIC(fit), bic = BIC(fit),
    margins = rbind(delta(fit, function(b) average(b, 4)), delta(fit, function(b) average(b, 6))),
    effects = rbind(delta(fit, function(b) (average(b, d$x + 1e-3) - average(b, d$x - 1e-3)) / 2e-3),
                    delta(fit, function(b) average(b, v = 1) - average(b, v = 0)))
  )
}
out$multinomial <- classes(
  multinom(g ~ x + h, d, weights = w, trace = FALSE, reltol = 1e-15, maxit = 1000),
  function(b, x) proportions(exp(cbind(0, cbind(1, x) %*% matrix(b, 3))), 1)
)
out$ordinal <- classes(
  polr(o ~ x + h, d, weights = w, Hess = TRUE, control = list(reltol = 1e-15, ndeps = rep(1e-5, 5))),
  function(b, x) t(apply(cbind(0, plogis(outer(-drop(x %*% b[1:2]), b[3:5], "+")), 1), 1, diff))
)

formulas <- c(
  "y ~ cut(x, 3)", "y ~ cut(x, c(-Inf, 4, 5.55555, Inf))", "y ~ cut(M.F, c(0, 980.2, 980.9 + 20, 2000))",
  "y ~ cut(k, c(4, 6, 10), include.lowest = TRUE)", "y ~ cut(k, c(4, 6, 10), right = FALSE, include.lowest = TRUE)",
  'y ~ cut(gappy, c(-9, 0, 9), labels = c("under", "over"))', "y ~ ifelse(x > 5, x - 5, 0)",
  'y ~ ifelse(gappy > 0, "up", "Down")', 'y ~ factor(k, labels = c("few", "some", "many"))',
  'y ~ factor(k, c(10, 4, 6), c("many", "few", "some"))', "y ~ I(2 * count%%3)", "y ~ I(-count%%4/2 - x^2 * z)",
  "y ~ I(x * k %in% c(4, 6) + 1)", "y ~ round(x, 1)"
)
out$formulas <- sapply(formulas, simplify = FALSE, function(formula) {
  fit <- lm(as.formula(formula), d)
  list(names = names(coef(fit)), coef = unname(coef(fit)), fitted = unname(fitted(fit)[1:2]))
})

options(contrasts = c("contr.sum", "contr.poly"))
out$summed <- as.list(coef(lm(mpg ~ factor(am) * factor(vs), cars)))
options(contrasts = c("contr.treatment", "contr.poly"))
out$gamma_aic <- AIC(glm(mpg ~ 0 + factor(cyl), Gamma, cars))
save_fixture("tools", out)
