name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}

      # Through the scripts that users start, so that the setup is tested too.
      - name: Test on Linux or macOS
        if: runner.os != 'Windows'
        run: |
          ./run --info
          ./run test
      - name: Test on Windows
        if: runner.os == 'Windows'
        shell: cmd
        env:
          PY_PYTHON3: ${{ matrix.python }} # The version that `py -3` in run.cmd selects.
        run: |
          call run.cmd --info || exit /b 1
          set "PATH=%CD%\.venv\Scripts;%PATH%"
          call run.cmd test
