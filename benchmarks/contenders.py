"""One contender's model search on one saved table. Prints its seconds and validation RMSE.

Usage: python benchmarks/contenders.py NAME TABLE.npz DEGREE. The file holds x, y and each row's
fold (-1 for a test row), so that all sides train and validate on the same rows. Each function
does its imports and preparation, and returns the work to be timed.
"""

import json
import sys
import time
import warnings

import numpy as np

REPEATS = 5
ALPHAS = 100


def ridgeway(x, y, fold, degree):
    import pandas as pd

    from ridgeway.api import fit

    frame = pd.DataFrame(x).assign(y=y)
    sections = {"transform": {"degrees": [degree], "clip": None}, "split": {"fold_seeds": [0]}}
    return lambda: fit(frame, "y", **sections).metrics["lasso"]["lasso"]["validation"]["rmse"]


def ridgeway_lasso(x, y, fold, degree):
    """From the training rows to the chosen alpha, scaling and summaries included."""
    from ridgeway.numerics.candidate import Candidate
    from ridgeway.numerics.summaries.summary import Basis, summarise
    from ridgeway.numerics.validation.polynomial_folds import PolynomialFolds
    from ridgeway.steps.lasso import sweep_lasso

    variables, basis = np.vstack([x.T, y]), Basis(x.shape[1], degree)

    def search():
        summaries = [summarise(variables.compress(fold == k, axis=1), basis) for k in range(5)]
        swept, _ = sweep_lasso(
            PolynomialFolds([summaries], "rotating"), Candidate(degree), 1.0, "auto"
        )
        return swept.score(swept.pick("best")).rmse

    return search


def scikit_learn(x, y, fold, degree, ratios=(0.0, 1.0, 0.5), jobs=None):
    from sklearn.linear_model import ElasticNetCV, RidgeCV
    from sklearn.model_selection import PredefinedSplit
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    warnings.simplefilter("ignore")
    train = fold >= 0
    folds, rows = PredefinedSplit(fold[train]), int(train.sum())

    def search():
        scaled = StandardScaler().fit(x[train]).transform(x)
        expand = PolynomialFeatures(degree, include_bias=False, order="F").fit_transform
        terms, test = (
            expand(scaled[own]) if degree > 1 else scaled[own] for own in (train, ~train)
        )
        is_wide = terms.shape[1] > rows
        for ratio in ratios:
            grid = {"alphas": ALPHAS if ratio else np.geomspace(1e-6, 1e2, ALPHAS)}
            model = ElasticNetCV(
                l1_ratio=ratio, eps=1e-2 if is_wide else 1e-3, cv=folds, n_jobs=jobs, **grid
            )
            if is_wide and not ratio:  # leave-one-out is its quickest ridge on wide data
                model = RidgeCV(grid["alphas"] * rows)
            model.fit(terms, y[train]).predict(test)
            if ratio == 1:
                errors = model.mse_path_ @ np.bincount(fold[train]) / rows
        return float(np.sqrt(errors.min()))

    return search


def adelie(x, y, fold, degree):
    import adelie

    x, y = x[fold >= 0], y[fold >= 0]
    terms = np.asfortranarray((x - x.mean(axis=0)) / x.std(axis=0))

    def search():
        options = {
            "min_ratio": 1e-2,
            "lmda_path_size": ALPHAS,
            "n_threads": 2,
            "progress_bar": False,
        }
        found = adelie.cv_grpnet(terms, adelie.glm.gaussian(y), n_folds=5, seed=0, **options)
        # Its loss is half the squared error, less a constant. It deals its own folds.
        return float(np.sqrt(2 * found.avg_losses.min() + np.mean(y**2)))

    return search


CONTENDERS = {
    "Ridgeway": ridgeway,
    "Ridgeway, lasso": ridgeway_lasso,
    "scikit-learn": scikit_learn,
    "scikit-learn, 2 jobs": lambda *given: scikit_learn(*given, jobs=2),
    "scikit-learn, lasso": lambda *given: scikit_learn(*given, ratios=(1.0,)),
    "adelie": adelie,
}

if __name__ == "__main__":
    name, path, degree = sys.argv[1:]
    with np.load(path) as table:
        work = CONTENDERS[name](table["x"], table["y"], table["fold"], int(degree))
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        rmse = work()
        seconds.append(time.perf_counter() - start)
    print(json.dumps([seconds, rmse]))
