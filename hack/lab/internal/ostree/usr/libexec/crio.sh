#!/usr/bin/env bash
# Stands in for how CRI-O reports the configuration that it runs with, at /config on its socket.
set -euo pipefail
shopt -s nullglob
loaded=/run/crio/config

# Later files win. Only the settings that a ContainerRuntimeConfig writes to crio.runtime are known.
load() {
	local -A settings=([log_level]='"info"' [pids_limit]=-1 [log_size_max]=-1 [default_runtime]='"crun"')
	for file in /etc/crio/crio.conf.d/*; do
		while read -r key _ value || [[ $key ]]; do
			[[ ! $key =~ ^[a-z_]+$ || ! ${settings[$key]:-} ]] || settings[$key]=$value
		done <"$file"
	done
	printf '[crio]\n  [crio.runtime]\n'
	for key in "${!settings[@]}"; do echo "    $key = ${settings[$key]}"; done
}

answer() {
	read -r method path _
	while read -r header && [[ $header != $'\r' ]]; do :; done
	if [[ "$method $path" == "GET /config" ]]; then
		printf 'HTTP/1.0 200 OK\r\nContent-Type: application/toml\r\n\r\n%s\n' "$(<"$loaded")"
	else
		printf 'HTTP/1.0 404 Not Found\r\n\r\n'
	fi
}

case $1 in
load) mkdir -p "${loaded%/*}" && load >"$loaded" ;;
answer) answer ;;
esac
