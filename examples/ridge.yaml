# A method of your own beside SRC, k-NN and the SVM, on the digits that ship with scikit-learn.
output: ridge
datasets: [digits]
classifiers:
  Ridge: {estimator: ridge_classifier.ClassRidge, search: {ridge: [0.01, 0.1, 1]}}
methods: [Ridge, SRC]
