name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      # Only micromamba itself: ./run builds the environment from the lock file.
      - uses: mamba-org/setup-micromamba@v2
      - run: ./run test
