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
from crossbf.backends.stan.source import PROGRAMS
from crossbf.programs.check import DENSITY, ParsedProgram, checked

pytestmark = pytest.mark.stan

LOG_2 = math.log(2)
HALF = "real<lower=0> s;"
HIERARCHY = "real m; real<lower=0> s; vector<lower=0>[N] t;"
CUT = "m ~ normal(0, 1); s ~ lognormal(0, 1); t ~ normal(m, s); y ~ normal(t, 1);"
OWN_NORMAL = "real own_lpdf(real x, real s) { return -log(s * sqrt(2 * pi())) - (x / s) ^ 2 / 2; }"
NOTHING = Case("", "y ~ normal(0, 1);")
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
    def check(*programs, data=DATA, **options):
        """The first of the programs, checked alone or against the others."""
        files = [tmp_path_factory.mktemp("program") / "m.stan" for _ in programs]
        for file, program in zip(files, programs, strict=True):
            file.write_text(text(program) if isinstance(program, Case) else program)
        return checked([StanModel(file, data) for file in files], **options)[0]

    return check


@pytest.mark.parametrize("name", SCALARS | STRUCTURES)
def test_each_program_gets_what_it_lacks(check, name):
    case = (SCALARS | STRUCTURES)[name]
    model = check(case)
    assert model.log_constant == pytest.approx(case.lacks, abs=1e-5)
    assert bool(model.remarks) == (case.lacks != 0)
    assert list(model.doubts) == (["u"] if "Fisher" in name else [])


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
        (Case("real m;", "2 * m ~ normal(0, 1);"), LOG_2),
        (Case(HALF, "log(s) ~ normal(0, 1); target += log(1 / (2 * s));"), LOG_2),
        (Case(HALF + "real z;", "s ~ gamma(2, 2); z * s ~ normal(0, 1); target += log(s);"), 0),
        (Case(HALF, "s ~ normal(0, two); target += -normal_lccdf(0 | 0.0, 1 + 1);"), 0),
        (Case(HIERARCHY, f"{CUT} target += -N * normal_lccdf(0 | m, s);"), 0),
        (Case(HIERARCHY, f"{CUT} for (i in 1:N) target += -log(Phi(m / s));"), 0),
        (Case("real<lower=0, upper=max(y)> t;", "t ~ uniform(0, max(y));"), 0),
        (Case("real<lower=0, upper=max(y)> t;", "t ~ normal(0, 1) T[0, max(y)];"), 0),
        (Case("real<lower=-pi(), upper=pi()> a;", "a ~ von_mises(1, 2);"), 0),
        (Case("real m;", "target += -abs(m) - log(2);"), 0),
        (Case("real m;", "m ~ normal(0, 1); for (i in 1:N) m ~ normal(y[i], 1);"), 0),
        (Case("real m;", "m ~ normal(0, 1); [0.2, 1.4] ~ normal(m, 1);"), 0),
        (Case(HALF + "real b;", "s ~ gamma(2, 2); b ~ own(s);", functions=OWN_NORMAL), 0),
        (Case(HALF, "s ~ normal(0, 1); y[1] ~ own(s);", functions=OWN_NORMAL), LOG_2),
        (
            Case(
                "vector<lower=0>[300] s;",
                "for (i in 1:300) half_lp(s[i]);",
                functions="void half_lp(real x) { x ~ normal(0, 1); }",
            ),
            300 * LOG_2,
        ),
        (
            Case(
                "array[N] real<lower=0> t;",
                "target += reduce_sum(part, t, 1, y);",
                functions="real part(array[] real t, int a, int b, vector y) "
                "{ return normal_lpdf(t | 0, 1) + normal_lpdf(y[a:b] | t, 1); }",
            ),
            4 * LOG_2,
        ),
        (
            Case(
                "real b; vector<lower=two>[N] late;",
                "b ~ normal(0, 1); y ~ normal(b, 1); late ~ normal(b * y, 1);",
            ),
            0,
        ),
        (
            Case(
                "real m; " + HALF,
                "m ~ normal(0, 1); s ~ normal(0, 1); "
                "for (n in 1:N) target += -log(s) - ((y[n] - m) / s) ^ 2 / 2 - log(2 * pi()) / 2;",
            ),
            LOG_2,
        ),
    ],
)
def test_nothing_is_missed_or_corrected_twice(check, case, lacks):
    model = check(case)
    assert (model.log_constant, model.doubts) == (pytest.approx(lacks, abs=1e-8), {})


@pytest.mark.parametrize(
    ("case", "advice"),
    [
        (Case(HIERARCHY, "\n" + CUT), "6: .* t ~ normal.m, s. T.0, .;"),
        (Case(HIERARCHY, f"{CUT} target += -normal_lccdf(0 | m, s);"), "bounds of t cut"),
        (Case(HIERARCHY, f"{CUT} target += N * normal_lccdf(0 | m, s);"), "bounds of t cut"),
        (Case(HALF, "s ~ normal(0, 1) T[0, ];\ntarget += 0.693;"), "6: this term is not what"),
        (Case(HALF, "s ~ normal(0, 1); target += normal_lccdf(0 | 0, 1);"), "needs 0.693"),
        (Case("vector<lower=0>[3] s;", "s ~ normal(0, 1); target += log(2);"), "needs 2.079"),
        (
            Case("real<lower=0, upper=max(y)> t;", "t ~ normal(0, 1); y ~ normal(t, 1);"),
            r"T.0, max.y..; .* write t ~ normal.0, 1. T.0, .; and vouch",
        ),
        (
            Case(HALF, "target += log_mix(0.5, normal_lpdf(s | 0, 1), gamma_lpdf(s | 2, 1));"),
            "needs target .= 0.28768",  # -log(3 / 4), as the bound cuts half of the normal
        ),
        (
            Case(
                "real m;", "target += log_sum_exp(normal_lpdf(m | 0, 0.1), normal_lpdf(m | 0, 1));"
            ),
            "needs target .= -0.69314",  # -log(2)
        ),
        (Case(HALF, "\nlog(s) ~ normal(0, 1);"), "6: the density of log.s. .* Jacobian"),
        (Case(HALF, "v ~ inv_gamma(1, 1);", transformed="real v = square(s);"), "5: .* of v"),
        (Case("real m;", "square(m) ~ gamma(2, 2);"), "is a function of m"),
        (Case(HALF + "real z;", "s ~ gamma(2, 2); z * s ~ normal(0, 1);"), "Jacobian"),
        (Case(HALF + "real m;", "s ~ gamma(2, 2); (y - m) / s ~ normal(0, 1);"), "Jacobian"),
        (Case("real m;", "m ~ normal(0, 1); m ~ cauchy(0, 1);"), "more than one prior"),
        (Case("vector[2] a;", "for (n in 1:201) a[1 + n % 2] ~ normal(0, 1);"), "more than one"),
        (Case("real m;", "target += -0.5 * square(m);"), "needs target .= -0.9189"),
        (Case(HALF, "real d = 0; d ~ cauchy(0, 1); s ~ gamma(2, 2);"), "d is fixed"),
        (Case("vector[2] f;", "append_row(0, f) ~ normal(0, 5);"), "an element of .* is fixed"),
        (
            Case("real<lower=0, upper=1> a; real<lower=0, upper=1 - a> b;", ""),
            "b ~ uniform.0, 1 - a.;",
        ),
        (Case("simplex[3] p;", "p ~ beta(2, 2);"), "another: dirichlet"),
        (Case("corr_matrix[3] c;", ""), "3: c has no stated prior.* c ~ lkj_corr.1.;"),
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


@pytest.mark.parametrize(
    ("case", "names"),
    [
        (Case("real<lower=0, upper=y[1]> t;", "t ~ uniform(0, 1); y ~ normal(t, 1);"), ["t"]),
        (Case("real<upper=two> t;", "t ~ normal(0, 1); y ~ normal(t, 1);"), ["t"]),
        (Case("real<lower=0, upper=two> t;", "y ~ normal(t, 1);"), ["t"]),
        (
            Case(
                "vector<lower=0>[7] a; vector<upper=0>[3] b;", "a ~ normal(0, 1); b ~ normal(0, 1);"
            ),
            ["a", "b"],
        ),
        (
            Case(HALF + "real<upper=0> c;", "s ~ gamma(2, 2); y ~ normal(0, s); c ~ normal(0, s);"),
            ["c"],
        ),
        (Case("real<lower=0, upper=5> r;", "target += counts[1] * log(r) - r * y[1];"), ["r"]),
        (Case("real a, b;", "a ~ normal(b, 1); b ~ normal(a, 1);"), ["a", "b"]),
        (Case("real m;", "m ~ normal(0, 1); y ~ normal(m, 1); target += -two * abs(m);"), ["m"]),
        (Case("vector[2] b;", "target += -square(b[1] - b[2]) - square(b[1] * b[2]) - 1;"), ["b"]),
        (Case(HALF, "s ~ normal(quantile(y, 0.5), 1); y ~ normal(s, 1);"), ["s"]),
        (Case("vector<lower=0>[2] b;", "b ~ multi_normal([0, 0]', identity_matrix(2));"), ["b"]),
        (Case("real m;", "m ~ normal(0, 1); y ~ normal(m, 1); two ~ cauchy(0, 1);"), ["target"]),
        (Case("real m;", "y ~ normal(m, 1);"), ["m"]),
    ],
)
def test_what_is_not_known_is_named_alone_and_stops_unless_shared_or_vouched_for(
    check, case, names
):
    alone = check(case)
    assert (alone.log_constant, sorted(alone.doubts)) == (0, names)
    assert f"not shown to integrate to one: {names[0]} (m.stan, line" in alone.remarks[0]
    with pytest.raises(InputError, match=f"names here are: {', '.join(names)}.$"):
        check(case, NOTHING)
    assert check(case, case).remarks[0].endswith(f"cancels: {', '.join(names)}.")
    if names == ["target"]:  # if that line is right, it describes an observation more
        names = [*names, "same_data"]
    vouched = check(case, NOTHING, vouch=names)
    assert vouched.log_constant == 0
    assert vouched.remarks[0].endswith(f"not checked: {', '.join(names)}.")


def test_a_correction_is_credited_to_the_prior_on_its_line(check):
    model = "s ~ normal(0, 1);\ntarget += normal_lpdf(t | 0, 2) + log(2);"
    (remark,) = check(Case("real<lower=0> s, t;", model)).remarks
    assert remark.startswith("s (m.stan, line 5) had its prior normalised")


def test_vouching_for_one_parameter_leaves_the_others_checked(check):
    parameters = HALF + "real<lower=0, upper=y[1]> t;"
    model = "t ~ uniform(0, 1); y ~ normal(t, s);"
    half_normal = Case(parameters, model + "s ~ normal(0, 1);")
    assert check(half_normal, NOTHING, vouch=["t"]).log_constant == pytest.approx(LOG_2)
    with pytest.raises(InputError, match=r"names here are: s\.$"):
        check(Case(parameters, model), NOTHING, vouch=["t"])
    with pytest.raises(InputError, match="vouch names tau, and the parameters are: s, t"):
        check(half_normal, NOTHING, vouch=["tau"])


@pytest.mark.parametrize(
    "other",
    ["s ~ gamma(2, 2); t ~ normal(0, 2 * s);", "s ~ gamma(2, 3); t ~ normal(0, s);"],
    ids=["its own prior", "the prior of its scale"],
)
def test_a_constant_cancels_only_if_all_that_it_depends_on_is_the_same(check, other):
    parameters, likelihood = HALF + "real<upper=two> t;", "y ~ normal(t, 1);"
    one = Case(parameters, "s ~ gamma(2, 2); t ~ normal(0, s);" + likelihood)
    check(
        one,
        Case(parameters + "real b;", one.model.replace("(t, 1);", "(t + b, 1); b ~ std_normal();")),
    )
    with pytest.raises(InputError, match=r"names here are: t\.$"):
        check(one, Case(parameters, other + likelihood))


def test_a_likelihood_written_by_hand_hides_no_missing_prior(check):
    model = "s ~ lognormal(0, 1); target += -N * log(s) - N * square(two - {}) / (2 * s ^ 2);"
    with pytest.raises(InputError, match="prior of m is missing"):
        check(Case(HALF + "real m;", model.format("m")), Case(HALF, model.format(0)))


def forward_algorithm(n):
    model = f"""m ~ normal(0, 2); vector[2] f = rep_vector(log(0.5), 2);
    for (t in 1:{n}) {{
      vector[2] g;
      for (k in 1:2)
        g[k] = log_sum_exp(f[k] + log(stay), f[3 - k] + log1m(stay)) + normal_lpdf(y[1] | m[k], 1);
      f = g;
    }}
    target += log_sum_exp(f);"""
    return Case("ordered[2] m; real<lower=0, upper=1> stay;", model)


def test_the_work_is_linear_in_the_steps_of_a_loop(tmp_path):
    def steps(n):
        (tmp_path / "m.stan").write_text(text(forward_algorithm(n)))
        program = ParsedProgram(StanModel(tmp_path / "m.stan", DATA))
        loops = frozenset(program.traced(*DENSITY).summarised)
        return program.traced(*DENSITY, to_follow=loops).tape.steps

    assert steps(160) - steps(120) == steps(80) - steps(40) > 0


@pytest.mark.parametrize("n", [5, 10**9])
def test_a_hidden_markov_model_of_any_length_runs(check, n):
    model = check(forward_algorithm(n))
    assert (model.log_constant, model.doubts) == (pytest.approx(LOG_2), {})


@pytest.mark.parametrize("most", [100, 2000], ids=["in the first pass", "in a later one"])
def test_a_prior_beyond_the_limit_of_steps_is_not_known(check, monkeypatch, most):
    monkeypatch.setattr("crossbf.programs.priors.tape.MAX_STEPS", most)
    model = check(Case("vector<lower=0>[900] s;", "for (i in 1:900) s[i] ~ normal(0, 1);"))
    assert (model.log_constant, list(model.doubts)) == (0, ["s"])


def test_a_unit_vector_is_corrected_also_as_written(check):
    model = check(Case("unit_vector[10] u;", ""), priors="as_written")
    assert model.log_constant == pytest.approx(-math.log(384))


def test_the_line_is_found_in_an_included_file(tmp_path):
    (tmp_path / "prior.stan").write_text("// s ~ exponential(1);\nlog(s) ~ normal(0, 1);\n")
    (tmp_path / "m.stan").write_text(f"parameters {{ {HALF} }}\nmodel {{\n#include prior.stan\n}}")
    with pytest.raises(InputError, match=r"prior\.stan, line 2"):
        checked([StanModel(tmp_path / "m.stan", {})])


@pytest.mark.parametrize("n", [12, 5000])
def test_the_style_of_brms_needs_nothing(check, n):
    data = {"N": n, "Y": [0.5] * n, "K": 3, "X": [[1, 2, 3]] * n, "N_1": 3, "M_1": 2}
    model = check(BRMS, data=data | {"J_1": [2] * n, "prior_only": 0})
    assert (model.log_constant, model.remarks, model.doubts) == (0, (), {})


def test_the_examples_need_nothing():
    data = {"n": 3, "y": [1, 2, 4], "n_groups": 2, "group": [1, 1, 2], "prior_scale": 1}
    data |= {"survived": [0, 1, 1], "weight": [5, 6, 8], "clutch": [1, 2, 2]}
    examples = ROOT / "config/examples"
    classic = [*PROGRAMS.glob("classic_*.stan"), examples / "classic_m1_raw.stan"]
    for programs, improper in [(classic, {"sigma"}), (examples.glob("turtles*.stan"), set())]:
        models = checked([StanModel(program, data) for program in programs])
        assert all(model.log_constant == 0 for model in models)
        assert all(model.doubts.keys() == improper for model in models)


NULL = Case("real m; " + HALF, "target += -log(s); y ~ normal(m, s);")


@pytest.mark.parametrize(
    ("parameters", "model", "unshared"),
    [
        ("real b;", "b ~ normal(0, s); target += log(1 / s); y ~ normal(m + b, s);", None),
        ("real b;", "b ~ own(s); target += -log(s); y ~ normal(m + b, s);", None),
        ("real b;", "target += -log(s); y ~ normal(m + b, s);", "b"),
        ("real b;", "target += -log(s); for (i in 1:N) y[i] - b ~ normal(m, s);", "b"),
        ("vector[2] b;", "b[1] ~ normal(0, 1); target += -log(s);", "b"),
        ("vector<lower=0>[2] t;", "target += -log(s) - sum(log(t));", "t"),
        ("", "m ~ normal(0, 1); target += -log(s);", "m"),
        ("", "y ~ normal(m, s);", "s"),
        ("", "target += -log(2 * s); y ~ normal(m, s);", "s"),
    ],
)
def test_an_improper_prior_must_be_shared(check, parameters, model, unshared):
    case = Case(NULL.parameters + parameters, model, functions=OWN_NORMAL)
    if unshared is None:
        assert check(case, NULL).doubts.keys() == {"m", "s"}
    else:
        with pytest.raises(InputError, match=rf"line \d: the prior of {unshared} is missing or"):
            check(case, NULL)


_DENSITIES = {
    "normal": lambda first: stats.norm(first, 2),
    "cauchy": lambda first: stats.cauchy(first, 2),
    "gamma": lambda first: stats.gamma(first, scale=1 / 2),
    "weibull": lambda first: stats.weibull_min(first, scale=2),
}


@given(st.sampled_from(list(_DENSITIES)), st.floats(0.5, 3), st.floats(0.1, 2), st.floats(0.5, 2))
def test_a_cut_prior_integrates_to_one(check, name, first, lower, slope):
    model = check(Case(f"real<lower={lower}, upper=4> x;", f"{slope} * x ~ {name}({first}, two);"))
    inside = integrate.quad(lambda x: _DENSITIES[name](first).pdf(slope * x), lower, 4)[0]
    assert model.log_constant == pytest.approx(-math.log(inside), abs=2e-6)


def test_too_many_dimensions_and_missing_data_stop_before_compiling(check):
    assert check(Case("simplex[21202] p;", "")).log_constant > 0
    for size in ("21202", "2000000000"):
        with pytest.raises(InputError, match="takes at most 21,201"):
            check(Case(f"vector[{size}] b;", "b ~ normal(0, 1);"), priors="as_written")
    with pytest.raises(InputError, match="needs y, two in its data"):
        check(NULL, data={"N": 4, "counts": [1, 2, 3]})
