"""The peer for `ridgeway predict`: pandas with a scikit-learn pipeline.

Its arguments are `fit TABLE MODEL`, and then `predict TABLE MODEL OUT`.
"""

import sys

import joblib
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

action, table, model_path, *output = sys.argv[1:]
frame = pd.read_csv(table, engine="pyarrow")
inputs = frame.drop(columns="y")
if action == "fit":
    model = make_pipeline(StandardScaler(), PolynomialFeatures(2, include_bias=False), Ridge())
    joblib.dump(model.fit(inputs, frame["y"]), model_path)
else:
    frame.assign(prediction=joblib.load(model_path).predict(inputs)).to_csv(*output, index=False)
