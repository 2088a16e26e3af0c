"""Cross-validation from the folds' summaries: training sets, sweeps of alpha, and the choice."""
