# The seeded samples and trees of "Generalization Error & Bias/Variance Tradeoff".
# The order of the random draws is what makes them the same as in those notes.

set_seed <- function(seed) {
  set.seed(seed, kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = "Rejection")
}

stack_rows <- function(items, make_table) do.call(rbind, lapply(items, make_table))

draw_curve_samples <- function(seed, samples, size) {
  set_seed(seed)
  stack_rows(seq_len(samples), function(number) {
    x <- 5 + 5 * sort(rbeta(size, shape1 = 0.3, shape2 = 1))
    noise <- runif(size, min = -10, max = 10)
    data.frame(sample = number, x = x, y = 108 - 312500 / x^5 + noise)
  })
}

# MASS::mvrnorm rotates its standard normals by the covariance's eigenvectors. For an isotropic
# Gaussian any pair is valid, and LAPACK builds may differ, so the notes' rotation is fixed here.
rotate_90_degrees <- function(normals) cbind(-normals[, 2], normals[, 1])

draw_mixture <- function(seed, centres_per_class = 10, points_per_class = 50, variance = 1 / 5) {
  set_seed(seed)
  centres <- lapply(list(c(1.5, 0), c(0, 1.5)), function(class_mean) {
    normals <- matrix(rnorm(2 * centres_per_class), ncol = 2)
    sweep(rotate_90_degrees(normals), 2, class_mean, "+")
  })
  points <- lapply(centres, function(class_centres) {
    chosen <- sample.int(centres_per_class, points_per_class, replace = TRUE)
    normals <- matrix(rnorm(2 * points_per_class), ncol = 2, byrow = TRUE)
    class_centres[chosen, ] + sqrt(variance) * rotate_90_degrees(normals)
  })
  lapply(list(centres = centres, points = points), function(by_class) {
    stack_rows(0:1, function(label) {
      xy <- by_class[[label + 1]]
      data.frame(seed = seed, class = label, x1 = xy[, 1], x2 = xy[, 2])
    })
  })
}

# regclass's names for the columns, and faraway's for the same measurements.
bodyfat_columns <- c(
  BodyFat = "brozek", Age = "age", Weight = "weight", Height = "height", Neck = "neck",
  Chest = "chest", Abdomen = "abdom", Hip = "hip", Thigh = "thigh", Knee = "knee",
  Ankle = "ankle", Biceps = "biceps", Forearm = "forearm", Wrist = "wrist"
)

load_bodyfat <- function() {
  if (nzchar(system.file(package = "regclass"))) {
    package <- "regclass"
    name <- "BODYFAT"
    columns <- names(bodyfat_columns)
  } else {
    package <- "faraway"
    name <- "fat"
    columns <- bodyfat_columns
  }
  loaded <- new.env()
  data(list = name, package = package, envir = loaded)
  list(
    table = setNames(loaded[[name]][columns], names(bodyfat_columns)),
    source = paste0(package, "::", name),
    version = format(packageVersion(package))
  )
}

draw_bodyfat_sample <- function(seed, bodyfat, size = 100) {
  set_seed(seed)
  rows <- sample.int(nrow(bodyfat), size)
  cbind(seed = seed, row = rows, bodyfat[rows, ])
}

fit_tree_nodes <- function(seed, training) {
  tree <- rpart::rpart(BodyFat ~ ., training[names(bodyfat_columns)], cp = 0.001, xval = 0)
  frame <- tree$frame
  is_internal <- frame$var != "<leaf>"
  # Each internal node lists its chosen split, then its competitors and surrogates.
  split_counts <- is_internal + frame$ncompete + frame$nsurrogate
  chosen <- ifelse(is_internal, cumsum(split_counts) - split_counts + 1, NA)
  data.frame(
    seed = seed, node = as.integer(rownames(frame)), n = frame$n, mean = frame$yval,
    variable = ifelse(is_internal, frame$var, NA),
    threshold = unname(tree$splits[chosen, "index"]),
    left = unname(ifelse(tree$splits[chosen, "ncat"] < 0, "<", ">="))
  )
}

build_tables <- function(mixture_seeds = c(44739, 1976), tree_seeds = c(474, 1976)) {
  mixtures <- lapply(mixture_seeds, draw_mixture)
  bodyfat <- load_bodyfat()
  samples <- lapply(tree_seeds, draw_bodyfat_sample, bodyfat = bodyfat$table)
  nodes <- do.call(rbind, Map(fit_tree_nodes, tree_seeds, samples))
  list(
    data = list(
      "curve" = draw_curve_samples(seed = 474, samples = 10, size = 15),
      "mixture" = stack_rows(mixtures, function(drawn) drawn$points),
      "mixture-centres" = stack_rows(mixtures, function(drawn) drawn$centres),
      "bodyfat-all" = bodyfat$table,
      "bodyfat" = do.call(rbind, samples)
    ),
    fits = list(
      "trees" = nodes[names(nodes) != "left"],
      "tree-branches" = nodes[!is.na(nodes$left), c("seed", "node", "left")]
    ),
    bodyfat = bodyfat[c("source", "version")]
  )
}
