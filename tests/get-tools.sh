#!/bin/sh
# Gets mongod and Chromium where it can. Tests that need a missing one are skipped, and say so.

found() {
    for name in "$@"; do command -v "$name" && return 0; done
    return 1
}

if ! found mongod >/dev/null && conda=$(found micromamba mamba conda); then
    "$conda" create --yes --quiet --prefix "$PWD/.tools/mongodb" --override-channels \
        --channel conda-forge mongodb || echo "Could not install mongod."
fi

if ! found chromium chromium-browser google-chrome >/dev/null; then
    if [ "$(id -u)" = 0 ] && found apt-get >/dev/null; then
        apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium
    else
        .venv/bin/playwright install chromium
    fi || echo "Could not install Chromium."
fi
