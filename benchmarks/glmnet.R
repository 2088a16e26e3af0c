# cv.glmnet on the training rows in a CSV file with columns fold, y and the inputs.
# Prints its seconds in each run and its validation RMSE.
suppressMessages(library(glmnet))
table <- as.matrix(read.csv(commandArgs(TRUE)[1]))
x <- table[, -(1:2)]
seconds <- c()
for (run in 1:5) {
  seconds[run] <- system.time(found <- cv.glmnet(x, table[, 2], foldid = table[, 1] + 1))[["elapsed"]]
}
cat(sprintf("[[%s], %f]\n", toString(seconds), sqrt(min(found$cvm))))
