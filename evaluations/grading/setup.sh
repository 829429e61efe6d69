#!/usr/bin/env bash
# Gradescope runs this once, as it builds the autograder. Its own Python may be too old, so uv fetches one.
set -euo pipefail
cd "$(dirname "$0")"

apt-get install -y python3-pip
python3 -m pip install --target tools uv
tools/bin/uv venv --python 3.12 venv
tools/bin/uv pip install --python venv/bin/python -r requirements.txt

# Marking an empty submission shows now, and not at the deadline, that everything is there.
mkdir -p trial/submission
AUTOGRADER=$PWD/trial bash run_autograder
