name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Build, try and pack
        run: |
          name="cowitness-$GITHUB_REF_NAME-$(rustc --print host-tuple)"
          cargo install --locked --no-track --path cli --root "$name"
          test "$("$name/bin/cowitness" --version)" = "cowitness ${GITHUB_REF_NAME#v}"
          "$name/bin/cowitness" demo
          mkdir "$name/completions"
          for shell in bash zsh fish powershell; do
            "$name/bin/cowitness" completions "$shell" > "$name/completions/cowitness.$shell"
          done
          cp -r README.md LICENSE docs schemas "$name"
          tar czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: "*.tar.gz"

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes -- *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
