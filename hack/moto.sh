#!/usr/bin/env bash
# Installs moto, an independent EC2 emulator, into the user's cache and prints the path of moto_server:
#
#   NODELIFE_TEST_MOTO=$(hack/moto.sh) go test ./platforms/aws
set -euo pipefail

version=5.1.22
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/nodelife/moto-$version

install_moto() {
	local conda
	if conda=$(command -v micromamba || command -v conda); then
		"$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "moto=$version"
	elif command -v python3; then
		python3 -m venv "$prefix"
		"$prefix/bin/pip" install --quiet "moto[ec2,server]==$version"
	else
		echo "moto.sh: install micromamba, conda or python3 first"
		return 1
	fi
}

# An environment cannot be moved once made, so a stamp tells a whole one from an interrupted one.
if [[ ! -e $prefix/.complete ]]; then
	rm -rf "$prefix"
	mkdir -p "$(dirname "$prefix")"
	install_moto >&2
	touch "$prefix/.complete"
fi
echo "$prefix/bin/moto_server"
