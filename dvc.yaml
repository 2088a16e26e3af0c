# The stages, in the order in which they run. Each one's `deps` start with its code, and go on to
# the files that it reads.
#
# A stage that passes over rows depends on ${data.path} too: a folder of Parquet files is read
# where it is, not copied into table.parquet.
#
# Only summary.json is under `metrics`, so that DVC's tables fit a screen. The other files in
# metrics/ are under `plots`, which keeps them in git and, unlike `outs`, keeps the run-cache on.
stages:
  # Prepare the rows.
  ingest:
    cmd: python -m stages.ingest
    deps: [stages/ingest.py, src/ridgeway, requirements.txt, "${data.path}"]
    params: [data]
    outs: [data/work/table.parquet]

  remove_outliers:
    cmd: python -m stages.remove_outliers
    deps: [stages/remove_outliers.py, src/ridgeway, requirements.txt,
           "${data.path}", data/work/table.parquet]
    params: [outliers, split]
    outs: [data/work/outliers.parquet]

  split:
    cmd: python -m stages.split
    deps: [stages/split.py, src/ridgeway, requirements.txt,
           "${data.path}", data/work/table.parquet, data/work/outliers.parquet]
    params: [outliers, split]
    outs: [data/work/split.parquet, data/work/row_counts.json]
    plots: [metrics/data.json: {cache: false}]

  # Learn the terms from the training rows, and summarise each fold, and then all the rows.
  fit_scaler:
    cmd: python -m stages.fit_scaler
    deps: [stages/fit_scaler.py, src/ridgeway, requirements.txt,
           "${data.path}", data/work/table.parquet, data/work/split.parquet, data/work/row_counts.json]
    params: [transform]
    outs: [data/work/scaler.json, data/work/sample.npz, data/work/data_findings.json]

  find_effects:
    cmd: python -m stages.find_effects
    deps: [stages/find_effects.py, src/ridgeway, requirements.txt,
           data/work/row_counts.json, data/work/scaler.json, data/work/sample.npz]
    params: [effects]
    outs: [data/work/effects.json]

  transform:
    cmd: python -m stages.transform
    deps: [stages/transform.py, src/ridgeway, requirements.txt,
           "${data.path}", data/work/table.parquet, data/work/split.parquet, data/work/row_counts.json,
           data/work/scaler.json, data/work/effects.json]
    params: [outliers, transform]
    outs: [data/work/summaries.npz, data/work/final_summary.npz]

  # Fit each family, score it on the test rows, choose one by validation, and fit that to all rows.
  ridge_sweep:
    cmd: python -m stages.ridge_sweep
    deps: [stages/ridge_sweep.py, src/ridgeway, requirements.txt,
           data/work/scaler.json, data/work/effects.json, data/work/summaries.npz]
    params: [ridge, select]
    outs: [data/work/ridge_sweeps.json]
    plots:
      - metrics/ridge_sweep.json: {cache: false, template: plots/r2.json, title: Ridge R² against alpha}

  select:
    cmd: python -m stages.select
    deps: [stages/select.py, src/ridgeway, requirements.txt,
           data/work/scaler.json, data/work/effects.json, data/work/summaries.npz,
           data/work/sample.npz, data/work/ridge_sweeps.json]
    params: [select]
    outs: [data/results/models/linear.json, data/results/models/ridge.json, data/work/ridge_validation.json]
    plots: [metrics/select.json: {cache: false}]

  test_eval:
    cmd: python -m stages.test_eval
    deps: [stages/test_eval.py, src/ridgeway, requirements.txt,
           "${data.path}", data/work/table.parquet, data/work/split.parquet, data/work/row_counts.json,
           data/results/models/linear.json, data/results/models/ridge.json,
           data/work/scaler.json, data/work/ridge_validation.json]
    outs: [data/work/ridge_test.json]
    plots: [metrics/test.json: {cache: false}]

  lasso:
    cmd: python -m stages.lasso
    deps: [stages/lasso.py, src/ridgeway, requirements.txt,
           "${data.path}", data/work/table.parquet, data/work/split.parquet, data/work/row_counts.json,
           data/work/scaler.json, data/work/effects.json, data/work/summaries.npz,
           data/work/sample.npz]
    params: [lasso, select]
    outs: [data/results/models/lasso.json, data/results/models/elastic_net.json, data/work/lasso.json]
    plots: [metrics/lasso.json: {cache: false}]

  choose_model:
    cmd: python -m stages.choose_model
    deps: [stages/choose_model.py, src/ridgeway, requirements.txt,
           data/results/models/linear.json, data/results/models/ridge.json,
           data/results/models/lasso.json, data/results/models/elastic_net.json,
           data/work/ridge_validation.json, data/work/ridge_test.json, data/work/lasso.json,
           data/work/row_counts.json, data/work/scaler.json, data/work/effects.json,
           data/work/sample.npz, data/work/data_findings.json, data/work/final_summary.npz]
    params: [select]
    outs: [data/results/models/best.json, data/results/models/final.json, data/results/findings.json]
    metrics: [metrics/summary.json: {cache: false}]
    plots: [metrics/best.json: {cache: false}, metrics/blocks.json: {cache: false}]

  # Explain it.
  report:
    cmd: python -m stages.report
    deps: [stages/report.py, src/ridgeway, src/ridgeway-report, requirements.txt,
           data/results/models/linear.json, data/results/models/ridge.json,
           data/results/models/lasso.json, data/results/models/elastic_net.json,
           data/work/ridge_sweeps.json, data/work/ridge_validation.json, data/work/ridge_test.json,
           data/work/lasso.json, data/work/row_counts.json, data/work/sample.npz,
           data/results/models/best.json, data/results/findings.json]
    outs: [data/results/report.html,
           data/results/plots/effects.json, data/results/plots/lasso_sweep.json,
           data/results/plots/ridge_paths.json, data/results/plots/lasso_paths.json]

plots:
  - data/results/plots/effects.json:
      template: plots/effects.json
      title: What each column does
  - data/results/plots/lasso_sweep.json:
      template: plots/r2.json
      title: Lasso and elastic net R² against alpha
  - data/results/plots/ridge_paths.json:
      template: plots/paths.json
      title: Ridge coefficient paths
  - data/results/plots/lasso_paths.json:
      template: plots/paths.json
      title: Lasso and elastic net coefficient paths
