"""Numbers and passages as a paper in APA style prints them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from crossbf import __version__

# Beyond these, a number is written with an exponent.
_MAX_DECIMALS = 8
_LARGEST_IN_FULL = 1e12
_WHOLE_FROM = 100  # the decimals of a larger ratio are within its numerical error
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Each work's entry in a list of references, by its citation in the text.
REFERENCES = {
    "Bell & McCaffrey, 2002": "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard "
    "errors for linear regression with multi-stage samples. Survey Methodology, 28, 169-181.",
    "Efron & Stein, 1981": "Efron, B., & Stein, C. (1981). The jackknife estimate of variance. The "
    "Annals of Statistics, 9, 586-596.",
    "Gronau et al., 2017": "Gronau, Q. F., Sarafoglou, A., Matzke, D., Ly, A., Boehm, U., Marsman, "
    "M., Leslie, D. S., Forster, J. J., Wagenmakers, E.-J., & Steingroever, H. (2017). A tutorial "
    "on bridge sampling. Journal of Mathematical Psychology, 81, 80-97.",
    "Gronau et al., 2020": "Gronau, Q. F., Ly, A., & Wagenmakers, E.-J. (2020). Informed Bayesian "
    "t-tests. The American Statistician, 74, 137-143.",
    "Gronau et al., 2021": "Gronau, Q. F., Heck, D. W., Berkhout, S. W., Haaf, J. M., & "
    "Wagenmakers, E.-J. (2021). A primer on Bayesian model-averaged meta-analysis. Advances in "
    "Methods and Practices in Psychological Science, 4(3).",
    "Gunel & Dickey, 1974": "Gunel, E., & Dickey, J. (1974). Bayes factors for independence in "
    "contingency tables. Biometrika, 61, 545-557.",
    "Hoffman & Gelman, 2014": "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: "
    "Adaptively setting path lengths in Hamiltonian Monte Carlo. Journal of Machine Learning "
    "Research, 15, 1593-1623.",
    "Jamil et al., 2017": "Jamil, T., Ly, A., Morey, R. D., Love, J., Marsman, M., & Wagenmakers, "
    'E.-J. (2017). Default "Gunel and Dickey" Bayes factors for contingency tables. Behavior '
    "Research Methods, 49, 638-652.",
    "Johnson, 2005": "Johnson, V. E. (2005). Bayes factors based on test statistics. Journal of "
    "the Royal Statistical Society, Series B, 67, 689-701.",
    "Klugkist et al., 2005": "Klugkist, I., Laudy, O., & Hoijtink, H. (2005). Inequality "
    "constrained analysis of variance: A Bayesian approach. Psychological Methods, 10, 477-493.",
    "Kucharský et al., 2023": "Kucharský, Š., Wagenmakers, E.-J., van den Bergh, D., & Ly, A. "
    "(2023). Analytic posterior distribution and Bayes factor for Pearson partial correlations "
    "[Preprint].",
    "Lee & Wagenmakers, 2013": "Lee, M. D., & Wagenmakers, E.-J. (2013). Bayesian cognitive "
    "modeling: A practical course. Cambridge University Press.",
    "Ly et al., 2016": "Ly, A., Verhagen, J., & Wagenmakers, E.-J. (2016). Harold Jeffreys's "
    "default Bayes factor hypothesis tests: Explanation, extension, and application in psychology. "
    "Journal of Mathematical Psychology, 72, 19-32.",
    "Ly et al., 2019": "Ly, A., Etz, A., Marsman, M., & Wagenmakers, E.-J. (2019). Replication "
    "Bayes factors from evidence updating. Behavior Research Methods, 51, 2498-2508.",
    "Maier et al., 2025": "Maier, M., Bartoš, F., Quintana, D. S., Dablander, F., van den Bergh, "
    "D., Marsman, M., Ly, A., & Wagenmakers, E.-J. (2025). Model-averaged Bayesian t tests. "
    "Psychonomic Bulletin & Review, 32, 1007-1031.",
    "Meng & Wong, 1996": "Meng, X.-L., & Wong, W. H. (1996). Simulating ratios of normalizing "
    "constants via a simple identity: A theoretical exploration. Statistica Sinica, 6, 831-860.",
    "Morey & Rouder, 2011": "Morey, R. D., & Rouder, J. N. (2011). Bayes factor approaches for "
    "testing interval null hypotheses. Psychological Methods, 16, 406-419.",
    "Morey & Rouder, 2026": "Morey, R. D., & Rouder, J. N. (2026). BayesFactor: Computation of "
    "Bayes factors for common designs (Version 0.9.12-4.8) [R package].",
    "Mundlak, 1978": "Mundlak, Y. (1978). On the pooling of time series and cross section data. "
    "Econometrica, 46, 69-85.",
    "Pustejovsky & Tipton, 2018": "Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods "
    "for cluster-robust variance estimation and hypothesis testing in fixed effects models. "
    "Journal of Business & Economic Statistics, 36, 672-683.",
    "Rouder & Morey, 2012": "Rouder, J. N., & Morey, R. D. (2012). Default Bayes factors for model "
    "selection in regression. Multivariate Behavioral Research, 47, 877-903.",
    "Rouder et al., 2009": "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. "
    "(2009). Bayesian t tests for accepting and rejecting the null hypothesis. Psychonomic "
    "Bulletin & Review, 16, 225-237.",
    "Rouder et al., 2012": "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. "
    "(2012). Default Bayes factors for ANOVA designs. Journal of "
    "Mathematical Psychology, 56, 356-374.",
    "Schad et al., 2023": "Schad, D. J., Nicenboim, B., Bürkner, P.-C., Betancourt, M., & "
    "Vasishth, S. (2023). Workflow techniques for the robust use of Bayes factors. Psychological "
    "Methods, 28, 1404-1426.",
    "Schönbrodt & Wagenmakers, 2018": "Schönbrodt, F. D., & Wagenmakers, E.-J. (2018). Bayes "
    "factor design analysis: Planning for compelling evidence. Psychonomic Bulletin & Review, 25, "
    "128-142.",
    "van den Bergh et al., 2023": "van den Bergh, D., Wagenmakers, E.-J., & Aust, F. (2023). "
    "Bayesian repeated-measures analysis of variance: An updated methodology implemented in "
    "JASP. Advances in Methods and Practices in Psychological Science, 6(2).",
    "van Doorn et al., 2018": "van Doorn, J., Ly, A., Marsman, M., & Wagenmakers, E.-J. (2018). "
    "Bayesian inference for Kendall's rank correlation coefficient. The American Statistician, 72, "
    "303-308.",
    "Westfall et al., 1997": "Westfall, P. H., Johnson, W. O., & Utts, J. M. (1997). A Bayesian "
    "perspective on the Bonferroni adjustment. Biometrika, 84, 419-427.",
}
_SOURCE_OF_LABELS = "Lee & Wagenmakers, 2013"
CONVENTIONS = (
    "BF₁₀ is the evidence for an effect, and BF₀₁ that against it. We call values below 3 "
    f"inconclusive, and label larger ones by convention ({_SOURCE_OF_LABELS}). Estimates are "
    "posterior medians with central credible intervals (CrI)."
)
INCONCLUSIVE = "Inconclusive evidence shows neither an effect nor its absence."


def number(value: float, spread: float = 1.0, bounded: bool = False) -> str:
    """Format a number with two decimals, or with as many as show two digits of `spread`.

    A `bounded` number, which cannot exceed 1, has no leading zero.
    """
    decimals = max(2, 1 - math.floor(math.log10(spread))) if 0 < spread < math.inf else 2
    fits = decimals <= _MAX_DECIMALS and abs(value) < _LARGEST_IN_FULL
    text = f"{value:z,.{decimals}f}" if fits else f"{value:.3g}"
    if bounded and text.lstrip("-").startswith("0."):
        text = text.replace("0.", ".", 1)
    return text.replace("-", "\u2212")


def four_digits(value: float) -> str:
    """Format a value with four digits, or with all that it has before the point."""
    return f"{value:.0f}" if 1000 <= abs(value) < _LARGEST_IN_FULL else f"{value:z.4g}"


def ratio(log_value: float) -> str:
    """Format a ratio such as a Bayes factor from its log, so that any size prints."""
    if math.log(0.001) <= log_value < math.log(1e5):
        value = math.exp(log_value)
        return f"{value:,.0f}" if value >= _WHOLE_FROM else number(value, value)
    exponent, fraction = divmod(log_value / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.2e}".split("e")
    return f"{mantissa} \u00d7 10{str(int(exponent) + int(carry)).translate(_SUPERSCRIPTS)}"


def factor(log_bf10: float) -> str:
    """Format a Bayes factor as BF₁₀ or as BF₀₁, whichever is above 1."""
    return f"BF₁₀ = {ratio(log_bf10)}" if log_bf10 >= 0 else f"BF₀₁ = {ratio(-log_bf10)}"


def interval(values: Iterable[float], bounded: bool = False) -> str:
    """Format three `values`: a median, and the ends of its 95% interval."""
    median, lower, upper = values
    spread, is_share = upper - lower, bounded and lower >= 0
    # An end that reads as zero would hide on which side of it the interval ends.
    if not is_share and any(
        end and number(end, spread) == number(0, spread) for end in (lower, upper)
    ):
        spread = min(spread, 0.99) / 10
    middle, low, high = (number(v, spread, bounded) for v in (median, lower, upper))
    return f"{middle}, 95% CrI [{low}, {high}]"


def estimate(name: str, values: Iterable[float], bounded: bool = False) -> str:
    """Format a named estimate, from the values that `interval` takes."""
    return f"{name} = {interval(values, bounded)}"


def joined(items: Iterable[str]) -> str:
    """Join items as a sentence lists them: "a and b", or "a, b, and c"."""
    *first, last = items
    if not first:
        return last
    conjunction = ", and " if len(first) > 1 else " and "
    return f"{', '.join(first)}{conjunction}{last}"


def crossed(names: Iterable[str]) -> str:
    """Name an interaction as a paper does, with a multiplication sign."""
    return " \u00d7 ".join(names)


class Remark(str):
    """A fact about an analysis, followed by advice to the analyst. A paper gets the fact alone.

    A fact that is given as several sentences may have them in different places of a paper.
    """

    sentences: list[str]
    advice: str

    def __new__(cls, fact: str | Sequence[str], advice: str = "") -> Self:
        sentences = [fact] if isinstance(fact, str) else list(fact)
        remark = super().__new__(cls, " ".join([*sentences, advice]).strip())
        remark.sentences, remark.advice = sentences, advice
        return remark


def facts_of(remark: str) -> list[str]:
    """Return the sentences of a remark that belong in a paper."""
    return remark.sentences if isinstance(remark, Remark) else [remark]


def software(error: float, is_of_all: bool = True) -> str:
    """Name the software, and bound the largest numerical `error`, which is a proportion."""
    # It is rounded up to a whole percent or, below that, to a power of ten from 0.001.
    percent = 100 * max(error, 1e-9)
    bound = math.ceil(percent) if percent > 1 else 10 ** max(math.ceil(math.log10(percent)), -3)
    return (
        f"Bayes factors were computed with crossbf {__version__}, with a numerical error below "
        f"{bound:g}%{'' if is_of_all else ' where none is stated'}."
    )


@dataclass(frozen=True)
class Passage:
    """The text for a paper: sentences on the method, and paragraphs of results.

    Parameters
    ----------
    method, sample
        What was done in this analysis. The sentences on its sample can differ between responses.
    general
        What would hold for any analysis like it, and so stands once in the method of a study.
    remarks
        The result's. Those that the rest does not state make a last paragraph.
    error
        The largest numerical error of a Bayes factor, as a proportion.
    cited
        Keys of `REFERENCES`.
    on_assumptions
        Whether the conclusions hold without the model's assumptions.
    observed
        The descriptive statistics in words, for a text that has no table of them.
    """

    method: Sequence[str]
    results: Sequence[str]
    remarks: Sequence[str]
    error: float
    cited: Sequence[str] = ()
    sample: Sequence[str] = ()
    on_assumptions: Sequence[str] = ()
    general: Sequence[str] = ()
    observed: Sequence[str] = ()

    @property
    def own_method(self) -> list[str]:
        """The design, the sample and the priors."""
        design, *details = self.method
        return [design, *self.sample, *details]

    @property
    def conventions(self) -> list[str]:
        """The software, and how to read the numbers."""
        return [software(self.error), CONVENTIONS]

    @property
    def paragraphs(self) -> list[str]:
        """The method with a note on the software, the results, and any remarks."""
        first, *later = self.results
        parts = [[*self.own_method, *self.general, *self.conventions], self.on_assumptions]
        parts += [[first, *self.observed], *([result] for result in later), self.unsaid]
        return [" ".join(sentences) for sentences in parts if sentences]

    @property
    def unsaid(self) -> list[str]:
        """The remarks' facts that neither the method nor the results state."""
        said = " ".join(
            [*self.method, *self.sample, *self.on_assumptions, INCONCLUSIVE, *self.results]
        )
        return [fact for remark in self.remarks for fact in facts_of(remark) if fact not in said]

    @property
    def references(self) -> list[str]:
        """The entries of the works that are cited, in the order of a list of references."""
        return [text for key, text in REFERENCES.items() if key in (*self.cited, _SOURCE_OF_LABELS)]

    def __str__(self) -> str:
        references = ["\n".join(["References", *self.references])] if self.references else []
        return "\n\n".join([*self.paragraphs, *references])


class PlainPassage(Passage):
    """A passage that says nothing of effects and estimates, and so needs no words on them."""

    @property
    def conventions(self) -> list[str]:
        return []

    @property
    def references(self) -> list[str]:
        return [text for key, text in REFERENCES.items() if key in self.cited]
