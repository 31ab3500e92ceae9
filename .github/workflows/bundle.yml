name: Bundle

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux on offer, since a bundle needs a C library as new as its builder's.
        system: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build
        run: python packaging/start.py bundle
      - name: Smoke test, with no network
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y xvfb xdotool
          sudo unshare --net xvfb-run --server-args="-screen 0 1440x900x24" .venv/bin/python packaging/smoke.py
      - name: Smoke test
        if: runner.os != 'Linux'
        shell: bash
        run: .venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/python packaging/smoke.py
      - uses: actions/upload-artifact@v4
        with:
          name: EyeDx-${{ runner.os }}
          path: dist/EyeDx-*
          compression-level: 0
          if-no-files-found: error
