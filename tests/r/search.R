source("tests/r/common.R")

set.seed(4)
n <- 90
d <- data.frame(
  a = round(rnorm(n), 2), b = round(rnorm(n), 2), c = round(rnorm(n), 2), e = round(rnorm(n), 2),
  f = sample(c("p", "q", "r"), n, TRUE), g = sample(c("u", "v"), n, TRUE),
  h = sample(c("k", "l", "m", "n"), n, TRUE), w = sample(1:4, n, TRUE), stringsAsFactors = TRUE
)
signal <- with(d, 0.5 * a - 0.7 * b + 0.6 * a * b + 0.7 * (f == "q") + 0.9 * b * (g == "v"))
d <- within(d, {
  y <- round(2 + signal + rnorm(n), 2)
  yes <- rbinom(n, 1, plogis(2 * signal))
  hits <- rbinom(n, w + 2, plogis(signal))
  misses <- w + 2 - hits
  count <- rpois(n, w * exp(signal / 2))
  time <- round(rgamma(n, 4, 4 / exp(signal / 2)), 3)
  total <- a + b
  some <- replace(w, 1:6, 0)
})

fit_of <- function(case) {
  arguments <- list(as.formula(case$start), data = quote(d))
  if (!is.null(case$weights)) arguments$weights <- as.name(case$weights)
  if (is.null(case$family)) return(do.call("lm", arguments))
  family <- do.call(case$family, as.list(case$link))
  do.call("glm", c(arguments, list(family = family)))
}

search <- function(start, ...) {
  case <- list(start = start, ...)
  arguments <- list(fit_of(case), trace = 0, k = if (is.null(case[["k"]])) 2 else case[["k"]])
  arguments$direction <- if (is.null(case$direction)) "both" else case$direction
  if (!is.null(case$upper)) {
    lower <- if (is.null(case$lower)) "~ 1" else case$lower
    arguments$scope <- list(lower = as.formula(lower), upper = as.formula(case$upper))
  }
  found <- do.call("step", arguments)
  c(case, list(
    moves = I(as.character(found$anova$Step[-1])), criterion = I(found$anova$AIC),
    coef = as.list(coef(found))
  ))
}

single <- function(verb, start, test, ...) {
  case <- list(verb = verb, start = start, test = test, ...)
  arguments <- list(fit_of(case), test = test)
  if (!is.null(case$scope)) arguments$scope <- as.formula(case$scope)
  table <- suppressWarnings(do.call(verb, arguments))
  c(case, list(term = rownames(table), table = as.list(table)))
}

pairs <- "~ (a + b + c + f + g)^2"
mains <- "~ a + b + c + e + f + g + h"
searches <- list(
  search("y ~ 1", upper = pairs),
  search("y ~ 1", upper = pairs, direction = "forward", k = log(n)),
  search("y ~ (a + b + c + f + g)^2"),
  search("y ~ (a + b + f + g)^3", direction = "backward"),
  search("y ~ c + e + h", upper = "~ . + a * b * g + f"),
  search("y ~ g + f + b + a", upper = "~ .^2"),
  search("y ~ c + e + h + a", lower = "~ c + h", upper = mains),
  search("y ~ a + b + total + c + f"),
  search("y ~ a + b", upper = "~ a + b + total + f + e"),
  search("y ~ c + e", k = 10),
  search("y ~ poly(a, 2) + I(b^2) + b + log(w) + f"),
  search("y ~ 0 + a + b + c + e"),
  search("y ~ 0 + h + f + g + a + b"),
  search("y ~ 0", upper = "~ 0 + a + b + f + g + h"),
  search("y ~ g / b + h / c + a"),
  search("y ~ f:g + b:g + c:h + a"),
  search("y ~ a:b + a:h + b:g"),
  search("y ~ a", upper = "~ a + b:g + f:h + a:b"),
  search("y ~ c + offset(a)", upper = mains),
  search("y ~ 1", upper = pairs, weights = "w"),
  search("yes ~ 1", upper = pairs, family = "binomial"),
  search("yes ~ (a + b + f + g)^2", family = "binomial", link = "probit"),
  search("yes ~ a + b + total + c + h", family = "binomial"),
  search("yes ~ 0 + h + f + a + b", family = "binomial"),
  search("yes ~ c", upper = mains, family = "binomial", weights = "some"),
  search("cbind(hits, misses) ~ e", upper = "~ e + (a + b + f + g)^2", family = "binomial"),
  search("count ~ h + offset(log(w))", upper = "~ h + (a + b + f + g)^2", family = "poisson"),
  search("time ~ a + b + c + e + f + g + h", family = "Gamma", link = "log"),
  search("y ~ c", upper = mains, family = "gaussian")
)

singles <- list(
  single("drop1", "y ~ a * b + f * g + h", "F"),
  single("drop1", "y ~ a * b + f + h", "Chisq", weights = "w"),
  single("drop1", "y ~ a * b + f", "F", scope = "~ a + f"),
  single("drop1", "y ~ a + b + total + f", "F"),
  single("drop1", "y ~ 0 + f + g + a", "F"),
  single("drop1", "yes ~ a * b + f + h", "LRT", family = "binomial"),
  single("drop1", "count ~ a + b + f + offset(log(w))", "LRT", family = "poisson"),
  single("drop1", "count ~ a + b + f", "F", family = "quasipoisson"),
  single("drop1", "count ~ a + b + f", "LRT", family = "quasipoisson"),
  single("drop1", "time ~ a + b + f", "LRT", family = "Gamma", link = "log"),
  single("drop1", "y ~ a + b + f", "LRT", family = "gaussian"),
  single("add1", "y ~ a + b + g", "F", scope = "~ .^2 + f + total"),
  single("add1", "y ~ a + b", "Chisq", scope = "~ . + f + c", weights = "w"),
  single("add1", "yes ~ a + b + g", "LRT", scope = "~ .^2 + h", family = "binomial"),
  single("add1", "count ~ a + b", "F", scope = "~ .^2 + f", family = "quasipoisson")
)

# The five best subsets of each size, on more predictors than brute force can take.
set.seed(5)
wide <- matrix(sample(1000, 60 * 25, TRUE), 60)
response <- wide[, 1] + wide[, 2] - wide[, 3] + 3 * wide[, 25]
leaps <- summary(leaps::regsubsets(wide[, -25], response, nbest = 5, nvmax = 24))

set.seed(1)
kept <- replicate(25, {
  rows <- d[sample(n, replace = TRUE), ]
  found <- do.call("step", list(do.call("lm", list(paste("y", mains), rows)), trace = 0))
  all.vars(as.formula(mains)) %in% labels(terms(found))
})

# Samples of a few rows, in which a factor can lose a level, or be left with only one.
few <- d[1:20, ]
few$f <- factor(c("p", rep(c("q", "r"), length.out = 19)))
few$g <- factor(c("v", "u", rep("v", 18)))
set.seed(1)
rare <- do.call("rbind", lapply(1:30, function(draw) {
  rows <- few[sample(20, replace = TRUE), ]
  if (all(rows$g == "v")) return(NULL)
  found <- do.call("step", list(do.call("lm", list("y ~ a + b + f + g", rows)), trace = 0))
  c("a", "b", "f", "g") %in% labels(terms(found))
}))
set.seed(1)
rare_reference <- replicate(30, {
  rows <- few[sample(20, replace = TRUE), ]
  found <- do.call("step", list(do.call("lm", list("y ~ a + b + f", rows)), trace = 0))
  c("a", "b", "f") %in% labels(terms(found))
})

old <- options(contrasts = c("contr.sum", "contr.poly"))
sum_coded <- coef(step(lm(y ~ f, d), ~ f + g * b, trace = 0))
options(old)

# Models that are fitted afresh for each candidate, run to convergence.
d$grade <- cut(d$y, c(-Inf, 1.5, 2.8, Inf), c("low", "mid", "top"), ordered_result = TRUE)
set.seed(2)
d$burst <- rnbinom(n, 2, mu = 3 * exp(signal / 2))
fitters <- list(
  multinomial = function(right) eval(bquote(nnet::multinom(
    .(as.formula(paste("grade", right))), d, trace = FALSE, reltol = 1e-15, maxit = 1000
  ))),
  ordinal = function(right) eval(bquote(MASS::polr(
    .(as.formula(paste("grade", right))), d, control = list(reltol = 1e-15)
  ))),
  negbin = function(right) eval(bquote(MASS::glm.nb(
    .(as.formula(paste("burst", right))), d, control = glm.control(1e-12, 100)
  )))
)
kinds <- lapply(fitters, function(fitter) {
  fit <- fitter("~ a + b + c + f + h")
  upper <- ~ a * b + c + e + f + g + h
  found <- MASS::stepAIC(fit, upper, trace = 0)
  tables <- list(
    drop1 = MASS::dropterm(fit, test = "Chisq"), add1 = MASS::addterm(fit, upper, test = "Chisq")
  )
  c(
    lapply(tables, function(table) list(term = rownames(table), table = as.list(table))),
    list(moves = I(as.character(found$anova$Step[-1])), criterion = I(found$anova$AIC))
  )
})

save_fixture("search", list(
  data = as.list(d), searches = searches, singles = singles, leaps_rss = leaps$rss,
  leaps_cp = leaps$cp, leaps_adjr2 = leaps$adjr2, kinds = kinds, sum_coded = as.list(sum_coded),
  rare = list(fitted = nrow(rare), shares = colMeans(rare), reference = rowMeans(rare_reference)),
  frequencies = as.list(setNames(rowMeans(kept), all.vars(as.formula(mains))))
))
