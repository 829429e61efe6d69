#!/usr/bin/env bash
# Gradescope runs this for each submission. Set AUTOGRADER to try it on a folder of your own.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source=$([ -f "$here/settings.json" ] && echo "$here" || echo "$here/source")
root=$(cd "${AUTOGRADER:-$([ -d "$here/submission" ] && echo "$here" || dirname "$source")}" && pwd)
python=$([ -x "$source/venv/bin/python" ] && echo "$source/venv/bin/python" || echo "${PYTHON:-python3}")

cd "$source"  # so that nothing of the student's can be imported
"$python" -m twentyone.evaluations.grading.autograder "$source" "$root"
