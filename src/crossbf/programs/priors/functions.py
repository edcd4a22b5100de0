"""The functions and operators of Stan that the check can compute. Any other is opaque to it."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

Functions = dict[str, Callable[..., Any]]

# Each works element by element. Those with a capital are operators, as Stan's syntax tree names
# them.
ELEMENTWISE: Functions = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log1p", "log10", "sqrt", "square")},
    **{name: getattr(np, name) for name in ("abs", "tanh", "floor", "ceil", "fmin", "fmax", "log")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "cbrt")},
    "log2": lambda x=None: math.log(2) if x is None else np.log2(x),
    "pi": lambda: math.pi,
    "e": lambda: math.e,
    "sqrt2": lambda: math.sqrt(2),
    "positive_infinity": lambda: math.inf,
    "negative_infinity": lambda: -math.inf,
    "is_inf": np.isinf,
    "to_int": lambda x: np.asarray(x).astype(int),
    "inv": lambda x: 1 / x,
    "inv_sqrt": lambda x: 1 / np.sqrt(x),
    "inv_square": lambda x: 1 / np.square(x),
    "log1m": lambda x: np.log1p(-x),
    "log1p_exp": lambda x: np.logaddexp(0, x),
    "log1m_exp": lambda x: np.log(-np.expm1(x)),
    "log_diff_exp": lambda x, y: x + np.log(-np.expm1(y - x)),
    "log_sum_exp": lambda x, y: np.logaddexp(x, y),
    "log_mix": lambda share, x, y: np.logaddexp(np.log(share) + x, np.log1p(-share) + y),
    "atan": np.arctan,
    "atanh": np.arctanh,
    "logit": special.logit,
    "inv_logit": special.expit,
    "log_inv_logit": special.log_expit,
    "log1m_inv_logit": lambda x: special.log_expit(-x),
    "lgamma": special.gammaln,
    "tgamma": special.gamma,
    "lbeta": special.betaln,
    "lchoose": lambda n, k: -np.log1p(n) - special.betaln(n - k + 1, k + 1),
    "Phi": special.ndtr,
    "inv_Phi": special.ndtri,
    **dict.fromkeys(("pow", "Pow", "EltPow"), np.float_power),
    **dict.fromkeys(("Times", "EltTimes"), operator.mul),
    **dict.fromkeys(("Divide", "EltDivide"), operator.truediv),
    "Plus": operator.add,
    "Minus": operator.sub,
    "PMinus": operator.neg,
    "PPlus": operator.pos,
    "PNot": np.logical_not,
    "TernaryIf": np.where,
    "IntDivide": lambda x, y: np.trunc(x / y).astype(int),
    "Modulo": np.fmod,
    "And": np.logical_and,
    "Or": np.logical_or,
    "Equals": operator.eq,
    "NEquals": operator.ne,
    "Less": operator.lt,
    "Leq": operator.le,
    "Greater": operator.gt,
    "Geq": operator.ge,
}
# Each takes one container, whose elements lie along the first axis.
REDUCING: Functions = {
    **{name: partial(getattr(np, name), axis=0) for name in ("sum", "prod", "mean", "min", "max")},
    "sd": partial(np.std, axis=0, ddof=1),
    "variance": partial(np.var, axis=0, ddof=1),
    "log_sum_exp": np.logaddexp.reduce,
}
# Each takes a container's shape.
OF_THE_SHAPE: Functions = {
    "size": lambda shape: int(*shape),  # of two axes, it differs between matrices and arrays
    "rows": lambda shape: shape[0],
    "cols": lambda shape: shape[1],
    "num_elements": math.prod,
    "dims": np.array,
}
# Each takes a container and any sizes or positions, and gives some of its elements.
REARRANGING: Functions = {
    **dict.fromkeys(("to_vector", "to_row_vector"), partial(np.ravel, order="F")),
    **dict.fromkeys(("Transpose", "transpose"), np.transpose),
    **dict.fromkeys(
        ("rep_vector", "rep_row_vector", "rep_array"),
        lambda x, n: np.broadcast_to(x, (int(n), *x.shape)),
    ),
    **dict.fromkeys(("to_matrix", "to_array_2d"), lambda x: x.reshape(x.shape[0], x.shape[1])),
    "to_array_1d": np.ravel,
    "head": lambda x, n: x[:n],
    "tail": lambda x, n: x[len(x) - n :],
    "segment": lambda x, first, n: x[first - 1 : first - 1 + n],
    "row": lambda x, i: x[i - 1],
    "col": lambda x, j: x[:, j - 1],
}
