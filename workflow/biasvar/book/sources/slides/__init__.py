"""The slides, reconstructed on synthetic houses and Pokémon."""

from biasvar.book.discovery import Citation

TITLE = "Where the error comes from"
CREDIT = "After the slides “Bias and Variance in Machine Learning”."
CITATIONS = (
    Citation(
        "Slides that join a deck from this address with one from CSE/STAT 416 at washington.edu",
        "Bias and Variance in Machine Learning",
        url="http://speech.ee.ntu.edu.tw/~tlkagk/courses_ML20.html",
    ),
)
EXPLORERS = {
    "houses": {"model": "polynomial", "n_train": 10, "degree": 8},
    "pokemon": {"degree": 5},
    "random-catch": {"n_train": 10, "degree": 3},
    "features": {"n_nonzero_coefs": 4},
}

CONSTANT, HIGH_DEGREE = 0, 8
LINE, CUBIC, QUINTIC = POKEMON_DEGREES = 1, 3, 5
SMALL_SIZE, MEDIUM_SIZE, LARGE_SIZE = 10, 20, 100  # values of n_train
# The cat classifier's training and validation errors in percent, as the slides give them.
CAT_ERRORS = ((1, 11), (15, 16), (15, 30), (0.5, 1))
