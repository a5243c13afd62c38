"""Replacements for the estimators of `sklearn.svm`, which fit with marginlab's certified solvers.

This is the only package that imports scikit-learn.

>>> from marginlab.core.estimators import SVC
>>> estimator = SVC(kernel="linear", C=10).fit([[0, 0], [2, 0]], ["left", "right"])
>>> estimator.coef_.round(9).tolist(), estimator.predict([[3, 1]]).tolist()
([[1.0, 0.0]], ['right'])
"""

try:
    import sklearn  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError(
        f'marginlab.core.estimators needs scikit-learn ({error}). Install it with: pip install "marginlab[sklearn]"',
        name=error.name,
    ) from error

from marginlab.core.estimators.classifiers import SVC, NuSVC
from marginlab.core.estimators.single_function import SVR, OneClassSVM

__all__ = ["SVC", "SVR", "NuSVC", "OneClassSVM"]
