"""For `fit_scaler`: measuring and checking the training rows' columns."""
