#!/bin/bash
# Usage: reach.sh REPORT ATTEMPTS PATIENCE URL...
# Asks each URL that many times, each on a connection of its own, and writes a line per attempt
# to REPORT: the URL's position, curl's exit code, the HTTP status, seconds, and how far it got.
# First it waits up to PATIENCE seconds for each URL to answer once.
command -v curl >/dev/null || exit 127
export LC_ALL=C
report=$1 attempts=$2 patience=$3
shift 3

for url in "$@"; do
	until ((SECONDS >= patience)) || curl --disable --noproxy '*' --globoff --insecure --silent --output /dev/null --max-time 2 "$url"; do
		sleep 0.5
	done
done

attempt() {
	local said code how=unconnected
	# curl exits 7 for a refusal and a missing route alike; only its verbose output tells them apart.
	said=$(curl --disable --noproxy '*' --globoff --insecure --silent --verbose --output /dev/null \
		--connect-timeout 8 --max-time 15 --write-out '\n%{http_code} %{time_total}' "$2" 2>&1)
	code=$?
	case $said in
	*'Connected to'* | *'Client hello'* | *'Established connection'*) how=connected ;;
	*'Connection refused'*) how=refused ;;
	*'No route to host'* | *'Network is unreachable'* | *'Network unreachable'*) how=no-route ;;
	esac
	echo "$1 $code ${said##*$'\n'} $how" >>"$report"
}

for ((round = 0; round < attempts; round++)); do
	for ((position = 1; position <= $#; position++)); do
		attempt "$position" "${!position}" &
	done
	sleep 0.15
done
wait
