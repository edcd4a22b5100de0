"""Programs as people write them: the right marginal likelihood, or a stop before sampling."""

import math

import pytest
from datasets import ROOT
from hypothesis import given
from hypothesis import strategies as st
from programs import DATA, SCALARS, STRUCTURES, Case, text
from scipy import integrate, stats

import crossbf
from crossbf import InputError
from crossbf.backends.stan.model import StanModel
from crossbf.backends.stan.priors.check import checked
from crossbf.backends.stan.priors.distributions import FAMILIES
from crossbf.backends.stan.source import PROGRAMS
from crossbf.records import refuse_unshared

pytestmark = pytest.mark.stan

LOG_2 = math.log(2)
HALF = "real<lower=0> s;"
BRMS = """
functions {
  matrix scaled(matrix z, vector sds, matrix L) { return (diag_pre_multiply(sds, L) * z)'; }
}
data { int N; vector[N] Y; int K; matrix[N, K] X; int N_1; int M_1;
  array[N] int J_1; int prior_only; }
transformed data {
  int Kc = K - 1;
  matrix[N, Kc] Xc;
  for (i in 2:K) { Xc[, i - 1] = X[, i] - mean(X[, i]); }
}
parameters {
  vector[Kc] b; real Intercept; real<lower=0> sigma; real<lower=1> nu; real<lower=-1, upper=1> ar;
  vector<lower=0>[M_1] sd_1; matrix[M_1, N_1] z_1; cholesky_factor_corr[M_1] L_1;
  array[M_1] vector[N_1] z_2;
}
transformed parameters {
  matrix[N_1, M_1] r_1 = scaled(z_1, sd_1, L_1);
  real lprior = 0;
  lprior += normal_lpdf(b | 0, 1);
  lprior += student_t_lpdf(Intercept | 3, 0.4, 2.5);
  lprior += student_t_lpdf(sigma | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
  lprior += gamma_lpdf(nu | 2, 0.1) - 1 * gamma_lccdf(1 | 2, 0.1);
  lprior += normal_lpdf(ar | 0, 1)
    - 1 * log_diff_exp(normal_lcdf(1 | 0, 1), normal_lcdf(-1 | 0, 1));
  lprior += student_t_lpdf(sd_1 | 3, 0, 2.5) - 2 * student_t_lccdf(0 | 3, 0, 2.5);
  lprior += lkj_corr_cholesky_lpdf(L_1 | 1);
}
model {
  if (!prior_only) {
    vector[N] mu = rep_vector(0.0, N);
    mu += Intercept + Xc * b;
    for (n in 1:N) { mu[n] += r_1[J_1[n], 1] + sd_1[1] * z_2[1, J_1[n]]; }
    target += student_t_lpdf(Y | nu, mu, sigma);
  }
  target += lprior;
  target += std_normal_lpdf(to_vector(z_1));
  target += std_normal_lpdf(z_2[1]);
  target += std_normal_lpdf(z_2[2]);
}
"""


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    def check(program, data=DATA, priors="check"):
        file = tmp_path_factory.mktemp("program") / "m.stan"
        file.write_text(text(program) if isinstance(program, Case) else program)
        return checked(StanModel(file, data), priors)

    return check


@pytest.mark.parametrize("name", SCALARS | STRUCTURES)
def test_each_program_gets_what_it_lacks(check, name):
    case = (SCALARS | STRUCTURES)[name]
    model = check(case)
    assert model.log_constant == pytest.approx(case.lacks, abs=1e-9)
    assert bool(model.remarks) == (case.lacks != 0 and "Fisher" not in name)
    assert not any(prior.form for prior in model.improper.values())


@pytest.mark.parametrize("cases", [SCALARS, STRUCTURES], ids=["scalars", "structures"])
def test_the_programs_give_their_closed_forms(tmp_path, cases):
    (tmp_path / "all.stan").write_text(text(*cases.values()))
    result = crossbf.marginal_likelihood(tmp_path / "all.stan", DATA, seed=1, adapt_delta=0.9)
    assert result.log_ml == pytest.approx(
        sum(c.log_ml for c in cases.values()), abs=4 * result.mcse
    )
    # The least that a case could be wrong by is 0.2.
    assert result.mcse < 0.025
    assert "had its prior normalised, which adds" in repr(result)


@pytest.mark.parametrize(
    ("case", "lacks"),
    [
        (Case(HALF, "target += cauchy_lpdf(s | 0, 1);"), LOG_2),
        (Case(HALF, "s ~ cauchy(0, 1); target += -log(0.5);"), 0),
        (Case(HALF, "s ~ cauchy(0, 1); target += 0.693;"), 0),
        (Case(HALF, "s ~ std_normal(); target += -sum(log(abs(y))) - N * log(2 * pi());"), LOG_2),
        (Case(HALF, "s ~ normal(0, 2.5 * sd(y)); y ~ normal(0, s);"), LOG_2),
        (Case(HALF, "s ~ normal(0, quantile(y, 0.9));"), LOG_2),
        (Case(HALF, "if (N > 9) s ~ exponential(1); else s ~ normal(0, 1);"), LOG_2),
        (Case(HALF, "s ~ normal(0, 1); target += normal_lccdf(y[1] | two, s);"), LOG_2),
        (Case(HALF, "s ~ normal(0, 1) T[-1, ];"), math.log(2 * stats.norm.sf(-1))),
        (Case(HALF, "half_lp(s);", functions="void half_lp(real x) { x ~ normal(0, 1); }"), LOG_2),
        (Case(HALF, "target += log_mix(0.5, gamma_lpdf(s | 2, 1), gamma_lpdf(s | 9, 1));"), 0),
        (Case(HALF, "target += log(2) - log(pi()) - log1p(s ^ 2);"), 0),
        (Case(HALF, "log(s) ~ normal(0, 1); target += -log(s);"), 0),
        (Case("real<lower=0> s, t;", "[s, t] ~ normal(0, 1); target += 2 * log2();"), 0),
        (Case("real<lower=0> s, t;", "s ~ normal(0, 1) T[0, ]; t ~ normal(0, 1);"), LOG_2),
        (
            Case("real<lower=0> s, t;", "s ~ cauchy(0, 1); t ~ normal(0, 1); target += log2();"),
            LOG_2,
        ),
        (Case("vector<lower=0>[900] s;", "for (i in 1:900) s[i] ~ normal(0, 1);"), 900 * LOG_2),
        (Case("real m; " + HALF, "m ~ normal(0, 1); s ~ normal(m, 1) T[0, ];"), 0),
        (
            Case(
                "real m; " + HALF,
                "m ~ std_normal(); s ~ normal(m, 1); target += -normal_lccdf(0 | m, 1);",
            ),
            0,
        ),
        (
            Case(
                "real m; real<lower=3> late;",
                "m ~ std_normal(); y ~ normal(m, 1); late ~ normal(m, 1);",
            ),
            0,
        ),
        (Case("real m;", "m ~ normal(0, 1); y - m ~ normal(0, 1);"), 0),
        (
            Case(
                "real m;",
                "vector[900] e; e[1] = y[1] - m; for (t in 2:900) e[t] = y[2] - m * e[t - 1]; "
                "e ~ normal(0, 1); m ~ normal(0, 1);",
            ),
            0,
        ),
        (Case("real<lower=0, upper=4> u;", "target += -log(4);"), 0),
        (Case("real<lower=0, upper=1> p;", "target += counts[1] * log(p);"), 0),
        (Case("array[2] ordered[3] o;", "for (i in 1:2) o[i] ~ normal(i, 1);"), 2 * math.log(6)),
        (
            Case("sum_to_zero_vector[3] z;", "z ~ normal(0, 2); target += -normal_lpdf(0 | 0, 2);"),
            0,
        ),
        (
            Case(
                HALF + "sum_to_zero_vector[3] z;",
                "s ~ gamma(2, 2); z ~ normal(0, s); target += log(s);",
            ),
            math.log(2 * math.pi) / 2,
        ),
    ],
)
def test_nothing_is_missed_or_corrected_twice(check, case, lacks):
    assert check(case).log_constant == pytest.approx(lacks, abs=1e-9)


@pytest.mark.parametrize(
    ("case", "advice"),
    [
        (
            Case("real m; " + HALF, "m ~ normal(0, 1);\ns ~ normal(m, 1);"),
            "6: .* s ~ normal.m, 1. T.0, .;",
        ),
        (Case("vector<lower=0>[3] s;", "s ~ normal(0, 1); target += log(2);"), "needs 2.079"),
        (
            Case(HALF, "target += log_mix(0.5, normal_lpdf(s | 0, 1), gamma_lpdf(s | 2, 1));"),
            "cut its",
        ),
        (Case(HALF, "\nlog(s) ~ normal(0, 1);"), "6: log.s. is a function of s, .* Jacobian"),
        (
            Case(HALF, "v ~ inv_gamma(1, 1);", transformed="real v = square(s);"),
            "5: v is a function",
        ),
        (Case(HALF + "real z;", "s ~ gamma(2, 2); z * s ~ normal(0, 1);"), "function of s and z"),
        (Case(HALF + "real m;", "s ~ gamma(2, 2); (y - m) / s ~ normal(0, 1);"), "Jacobian"),
        (
            Case(
                "real<lower=0> s, t;",
                "t ~ gamma(2, 2); s ~ normal(0, t); target += -normal_lccdf(0 | 0.0, t);",
            ),
            "adds other constants",
        ),
        (Case("real m;", "2 * m ~ normal(0, 1);"), "Jacobian"),
        (Case("real m;", "m ~ normal(0, 1); m ~ cauchy(0, 1);"), "more than one prior"),
        (Case("real m;", "target += -0.5 * square(m);"), "integrates to 2.507.* -0.9189"),
        (Case("ordered[2] o;", "o[1] ~ normal(-1, 1); o[2] ~ normal(1, 1);"), "order of o"),
        (
            Case("real<lower=0, upper=1> a; real<lower=0, upper=1 - a> b;", ""),
            "b ~ uniform.0, 1 - a.;",
        ),
        (Case("simplex[3] p;", "p ~ beta(2, 2);"), "Give it dirichlet"),
        (Case("corr_matrix[3] c;", ""), "3: c has no prior.* c ~ lkj_corr.1.;"),
        (Case("real<lower=0, upper=5> r;", "target += counts[1] * log(r) - r * y[1];"), "no prior"),
        (
            Case(HALF + "sum_to_zero_vector[3] z;", "s ~ gamma(2, 2); z ~ normal(0, s);"),
            r"target \+= log.s \* sqrt.2 \* pi",
        ),
    ],
)
def test_a_wrong_value_stops_with_the_line_and_its_rewrite(check, case, advice):
    with pytest.raises(InputError, match=r"m\.stan, line .*" + advice):
        check(case)
    assert "as written" in check(case, priors="as_written").remarks[0]


def test_a_unit_vector_is_corrected_also_as_written(check):
    model = check(Case("unit_vector[10] u;", ""), priors="as_written")
    assert model.log_constant == pytest.approx(-math.log(384))


def test_the_line_is_found_in_an_included_file(tmp_path):
    (tmp_path / "prior.stan").write_text("// s ~ exponential(1);\nlog(s) ~ normal(0, 1);\n")
    (tmp_path / "m.stan").write_text(f"parameters {{ {HALF} }}\nmodel {{\n#include prior.stan\n}}")
    with pytest.raises(InputError, match=r"prior\.stan, line 2"):
        checked(StanModel(tmp_path / "m.stan", {}), "check")


@pytest.mark.parametrize("n", [12, 5000])
def test_the_style_of_brms_needs_nothing(check, n):
    data = {"N": n, "Y": [0.5] * n, "K": 3, "X": [[1, 2, 3]] * n, "N_1": 3, "M_1": 2}
    model = check(BRMS, data | {"J_1": [2] * n, "prior_only": 0})
    assert (model.log_constant, model.remarks, model.improper) == (0, (), {})


def test_the_examples_need_nothing():
    data = {"n": 3, "y": [1, 2, 4], "n_groups": 2, "group": [1, 1, 2], "prior_scale": 1}
    data |= {"survived": [0, 1, 1], "weight": [5, 6, 8], "clutch": [1, 2, 2]}
    examples = ROOT / "config/examples"
    classic = [*PROGRAMS.glob("classic_*.stan"), examples / "classic_m1_raw.stan"]
    for programs, improper in [(classic, {"sigma"}), (examples.glob("turtles*.stan"), set())]:
        models = [checked(StanModel(program, data), "check") for program in programs]
        assert {(model.log_constant, model.remarks) for model in models} == {(0, ())}
        assert all(model.improper.keys() == improper for model in models)
        refuse_unshared(*(model.improper for model in models))


NULL = Case("real m; " + HALF, "target += -log(s); y ~ normal(m, s);")


@pytest.mark.parametrize(
    ("parameters", "model", "unshared"),
    [
        ("real b;", "b ~ normal(0, s); target += log(1 / s); y ~ normal(m + b, s);", None),
        ("real b;", "target += -2 * log(s) - 0.5 * square(b / s); y ~ normal(m + b, s);", None),
        ("real b;", "target += -log(s); y ~ normal(m + b, s);", "b"),
        ("real b;", "target += -log(s); for (i in 1:N) y[i] - b ~ normal(m, s);", "b"),
        ("vector[2] b;", "b[1] ~ normal(0, 1); target += -log(s);", "b"),
        ("vector<lower=0>[2] t;", "target += -log(s) - sum(log(t));", "t"),
        ("", "m ~ normal(0, 1); target += -log(s);", "m"),
        ("", "y ~ normal(m, s);", "s"),
    ],
)
def test_an_improper_prior_must_be_shared(check, parameters, model, unshared):
    both = check(Case(NULL.parameters + parameters, model)).improper, check(NULL).improper
    if unshared is None:
        assert both[0].keys() >= {"m", "s"}
        refuse_unshared(*both)
    else:
        with pytest.raises(InputError, match=rf"line \d: the prior of {unshared} is missing or"):
            refuse_unshared(*both)


@given(
    st.sampled_from(["normal", "cauchy", "gamma", "weibull"]), st.floats(0.5, 3), st.floats(0.1, 2)
)
def test_a_cut_prior_integrates_to_one(check, name, first, lower):
    model = check(Case(f"real<lower={lower}, upper=4> x;", f"x ~ {name}({first}, two);"))
    inside = integrate.quad(FAMILIES[name].frozen(first, 2).pdf, lower, 4)[0]
    assert model.log_constant == pytest.approx(-math.log(inside), abs=2e-6)


def test_too_many_dimensions_and_missing_data_stop_before_compiling(check):
    assert check(Case("simplex[21202] p;", "")).log_constant > 0
    for size in ("21202", "2000000000"):
        with pytest.raises(InputError, match="takes at most 21,201"):
            check(Case(f"vector[{size}] b;", "b ~ normal(0, 1);"), priors="as_written")
    with pytest.raises(InputError, match="needs y, two in its data"):
        check(NULL, {"N": 4, "counts": [1, 2, 3]})
