"""The peer for `dvc repro`: the eight core stages, written plainly with pandas and scikit-learn.

Each stage imports only what it uses, and hands on Parquet. Usage: python plain_pipeline.py STAGE.
"""

import json
import sys
import warnings
from pathlib import Path

STAGES = {
    "ingest": (["table.csv"], [], ["table.parquet"]),
    "remove_outliers": (["table.parquet"], ["outliers"], ["clean.parquet"]),
    "split": (["clean.parquet"], ["split"], ["train.parquet", "test.parquet"]),
    "fit_scaler": (["train.parquet"], [], ["scaler.json"]),
    "transform": (
        ["train.parquet", "test.parquet", "scaler.json"],
        ["transform"],
        ["train_terms.parquet", "test_terms.parquet"],
    ),
    "ridge_sweep": (["train_terms.parquet"], ["ridge"], ["sweep.json"]),
    "select": (["train_terms.parquet", "sweep.json"], [], ["models.json"]),
    "test_eval": (["test_terms.parquet", "models.json"], [], ["test.json"]),
}


def dvc_yaml() -> str:
    stages = {
        name: {
            "cmd": f"python plain_pipeline.py {name}",
            "deps": deps,
            "params": params,
            "outs": outs,
        }
        for name, (deps, params, outs) in STAGES.items()
    }
    return json.dumps({"stages": stages})


def params(section):
    import yaml

    return yaml.safe_load(Path("params.yaml").read_text())[section]


def read(name):
    if name.endswith(".json"):
        return json.loads(Path(name).read_text())
    import pandas as pd

    return pd.read_parquet(name)


def write(name, value):
    Path(name).write_text(json.dumps(value))


def terms_and_target(name):
    frame = read(name)
    target = frame.pop("y").to_numpy()
    return frame.to_numpy(), target


def ingest():
    import pandas as pd

    pd.read_csv("table.csv", engine="pyarrow").to_parquet("table.parquet")


def remove_outliers():
    table = read("table.parquet")
    z = (table - table.mean()) / table.std()
    table[(z.abs() <= params("outliers")["z"]).all(axis=1)].to_parquet("clean.parquet")


def split():
    table = read("clean.parquet").sample(frac=1, random_state=params("split")["seed"])
    cut = int(len(table) * (1 - params("split")["test_size"]))
    table[:cut].to_parquet("train.parquet", index=False)
    table[cut:].to_parquet("test.parquet", index=False)


def fit_scaler():
    inputs = read("train.parquet").drop(columns="y")
    write("scaler.json", {"mean": inputs.mean().tolist(), "scale": inputs.std(ddof=0).tolist()})


def transform():
    import pandas as pd
    from sklearn.preprocessing import PolynomialFeatures

    preprocessor = read("scaler.json")
    expand = PolynomialFeatures(params("transform")["degrees"][0], include_bias=False, order="F")
    for name in ("train", "test"):
        inputs, target = terms_and_target(f"{name}.parquet")
        terms = expand.fit_transform((inputs - preprocessor["mean"]) / preprocessor["scale"])
        frame = pd.DataFrame(terms, columns=expand.get_feature_names_out(), copy=False)
        frame.assign(y=target).to_parquet(f"{name}_terms.parquet")


def ridge_sweep():
    import numpy as np
    from sklearn.linear_model import ElasticNetCV

    warnings.simplefilter("ignore")
    terms, target = terms_and_target("train_terms.parquet")
    grid = params("ridge")["alphas"]
    alphas = np.geomspace(grid["min"], grid["max"], grid["count"]) / (0.8 * len(target))
    found = ElasticNetCV(l1_ratio=0, alphas=alphas, cv=5).fit(terms, target)
    rmse = np.sqrt(found.mse_path_.mean(axis=1))
    write(
        "sweep.json", {"alpha": (found.alphas_ * 0.8 * len(target)).tolist(), "rmse": rmse.tolist()}
    )


def select():
    from sklearn.linear_model import Ridge

    terms, target = terms_and_target("train_terms.parquet")
    sweep = read("sweep.json")
    alphas = {"linear": 0.0, "ridge": min(zip(sweep["rmse"], sweep["alpha"], strict=True))[1]}
    models = {name: Ridge(alpha).fit(terms, target) for name, alpha in alphas.items()}
    write("models.json", {name: [m.intercept_, m.coef_.tolist()] for name, m in models.items()})


def test_eval():
    terms, target = terms_and_target("test_terms.parquet")
    errors = {name: target - b - terms @ w for name, (b, w) in read("models.json").items()}
    write("test.json", {name: float((own**2).mean() ** 0.5) for name, own in errors.items()})


if __name__ == "__main__":
    globals()[sys.argv[1]]()
