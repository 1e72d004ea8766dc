name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      # The assets are compiled in, and must keep their line endings.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --out wheels
      - name: Migrate the demo with the wheel
        run: |
          pip install wheels/*.whl
          test "v$(clickshift --version | cut -d' ' -f2)" = "$GITHUB_REF_NAME"
          clickshift demo --into "$RUNNER_TEMP/demo"
          clickshift apply --review --airflow 2.11 "$RUNNER_TEMP/demo" || test $? = 1
          git -C "$RUNNER_TEMP/demo" grep -q airflow.providers.clickhousedb HEAD
      - name: Pack the binary with its completions and manual page
        env:
          NAME: clickshift-${{ matrix.target }}
        run: |
          mkdir "$NAME" archives
          python -m zipfile -e wheels/*.whl unpacked
          install -m 755 unpacked/*.data/scripts/clickshift* "$NAME"
          cp LICENSE README.md "$NAME"
          clickshift man > "$NAME/clickshift.1"
          for shell in bash fish powershell zsh; do clickshift completions "$shell" > "$NAME/completions.$shell"; done
          tar czf "archives/$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            wheels
            archives

  publish:
    needs: build
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes archives/* wheels/*
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
