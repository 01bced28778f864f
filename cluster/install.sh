#!/usr/bin/env bash
# Installs the project's dependencies on a node: `install.sh head` or `install.sh worker`.
# Workers may start weeks after the head, and must be able to load its objects, so they get its versions.
# Ray sends them the head's copy of this folder, with the list that the head leaves in it.
set -euo pipefail
cd "$(dirname "$0")"
python -c "import tomllib; print(*tomllib.load(open('../pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
  > requirements.txt

if [[ $1 == head ]]; then
  python -m pip install --quiet --no-cache-dir --requirement requirements.txt
  python -m pip list --format freeze --exclude-editable > head-versions.txt
else
  python -m pip install --quiet --no-cache-dir --requirement requirements.txt --constraint head-versions.txt
fi
