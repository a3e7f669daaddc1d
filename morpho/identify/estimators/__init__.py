"""The classifiers of Blair et al. (2020), behind one interface. Their default grids are the paper's."""

from morpho.identify.estimators.base import Estimator
from morpho.identify.estimators.discriminant import LinearDiscriminant, NaiveBayes
from morpho.identify.estimators.forest import RandomForest
from morpho.identify.estimators.neighbours import NearestNeighbours
from morpho.identify.estimators.perceptron import Perceptron

ALGORITHMS: dict[str, type[Estimator]] = {
    "lda": LinearDiscriminant,
    "knn": NearestNeighbours,
    "nb": NaiveBayes,
    "rf": RandomForest,
    "mlp": Perceptron,
}
