#!/bin/bash
# Usage: reach.sh REPORT ATTEMPTS PATIENCE URL#WAY...
# Asks each URL that many times, each on a connection of its own, and writes a line per attempt
# to REPORT: the URL's position, curl's exit code, the HTTP status, seconds, and how far it got.
# First it waits up to PATIENCE seconds for each URL to answer once. WAY is a state.Way.
command -v curl >/dev/null || exit 127
export LC_ALL=C
set -o noglob
report=$1 attempts=$2 patience=$3
shift 3

for url in "$@"; do
	[[ ${url##*#} != query ]] || continue
	until ((SECONDS >= patience)) || curl --disable --noproxy '*' --globoff --insecure --silent --output /dev/null --max-time 2 "$url"; do
		sleep 0.5
	done
done

# query POSITION udp://ADDRESS:PORT asks a name server for the SOA record of cluster.local, and waits for the first byte of an answer.
# The query holds no newline, at which bash would end the datagram, and its ID does not start with a NUL, which read would skip.
query() {
	local server=${2#udp://} began=${EPOCHREALTIME:-} code=28 how=unconnected took=0
	local address=${server%:*}
	if { printf 'NL\1\0\0\1\0\0\0\0\0\0\7cluster\5local\0\0\6\0\1' >&3 && read -r -t 2 -N 1 -u 3; } 2>/dev/null \
		3<>"/dev/udp/${address//[][]/}/${server##*:}"; then
		code=0 how=answered
	fi
	# The bash of RHEL 8 has no clock that is finer than seconds.
	[[ -z $began ]] || took="$((${EPOCHREALTIME/./} - ${began/./}))e-6"
	echo "$1 $code 0 $took $how" >>"$report"
	return "$code"
}

# ask POSITION URL COUNT has one curl make attempts in turn until one fails, and sets made to their number.
# It fails if an attempt did.
ask() {
	local IFS=$'\n' url=${2%#*} count=$3 targets=() ended=() said line code how=unconnected
	case ${2##*#} in
	# Go's router redirects a path with a double slash, and so sends the padding back.
	full-size) printf -v url '%s/%016384d' "$url" 0 ;;
	# One curl looks a name up only once.
	query)
		made=1
		query "$1" "$url"
		return
		;;
	UDP) count=1 how=unresolved ;;
	TCP) count=1 how=unresolved && local -x RES_OPTIONS=use-vc ;;
	esac
	for ((made = 0; made < count; made++)); do
		targets+=(--output /dev/null "$url")
	done
	said=$(curl --disable --noproxy '*' --globoff --insecure --silent --verbose --fail-early \
		--path-as-is --http1.1 --header 'Connection: close' --no-sessionid \
		--connect-timeout 8 --max-time 15 --write-out '\n@%{http_code} %{time_total}\n' "${targets[@]}" 2>&1)
	code=$?
	# curl exits 7 for a refusal and a missing route alike; only its verbose output tells them apart.
	for line in $said; do
		case $line in
		@*) ended+=("${line#@}") ;;
		'*'*' Trying '*) how=unconnected ;;
		'*'*'Connected to'* | '*'*'Client hello'* | '*'*'Established connection'*) how=connected ;;
		'*'*'Connection refused'*) how=refused ;;
		'*'*'No route to host'* | '*'*'Network is unreachable'* | '*'*'Network unreachable'*) how=no-route ;;
		esac
	done
	for ((made = 0; made < ${#ended[@]}; made++)); do
		if ((made + 1 < ${#ended[@]})); then
			echo "$1 0 ${ended[made]} connected"
		else
			echo "$1 $code ${ended[made]} $how"
		fi
	done >>"$report"
	return "$code"
}

# Attempts that overlap would time each other out on a busy node. Only once one has failed do
# the rest overlap, so that their timeouts do not add up.
for ((position = 1; position <= $#; position++)); do
	{
		left=$attempts
		while ((left > 0)); do
			ask "$position" "${!position}" "$left"
			failed=$? left=$((left - made))
			((failed == 0)) || break
		done
		for (( ; left > 0; left--)); do
			ask "$position" "${!position}" 1 &
			sleep 0.15
		done
		wait
	} &
done
wait
