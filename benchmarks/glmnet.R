# cv.glmnet on the training rows in a CSV file with columns fold, y and the inputs.
# Prints its median seconds and its validation RMSE.
suppressMessages(library(glmnet))
table <- as.matrix(read.csv(commandArgs(TRUE)[1]))
x <- table[, -(1:2)]
seconds <- c()
for (run in 1:3) {
  seconds[run] <- system.time(found <- cv.glmnet(x, table[, 2], foldid = table[, 1] + 1))[["elapsed"]]
}
cat(sprintf("[%f, %f]\n", median(seconds), sqrt(min(found$cvm))))
