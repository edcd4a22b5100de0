# ./run builds .conda/ from this file, or from the lock beside it on Linux x86-64.
name: crossbf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - cmdstan>=2.39
  - cmdstanpy>=1.3
  - cxx-compiler
  - make
  - r-base=4.4
  - r-bayesfactor
  - r-bridgesampling
  - rpy2
  - numpy
  - scipy
  - pandas
  - seaborn
  - packaging<26 # Snakemake's limit, which pip cannot enforce on a conda package
  - pip:
      - --editable .[dev] # with Snakemake, which conda-forge does not carry
