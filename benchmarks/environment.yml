# R's side of the benchmarks. rstan does not load beside CmdStan, whose TBB differs.
name: crossbf-rstan
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base=4.4
  - r-rstan
  - r-bridgesampling
  - r-brms
  - r-lme4
  - r-lmertest
  - r-rcppparallel
  - r-bh
  - r-rcppeigen
  - r-codetools
  - r-jsonlite
  - cxx-compiler
  - make
