#!/usr/bin/env bash
# Answers queries from the booted deployment's list of packages. As the original, it exits with the number of misses.
set -eu
declare -A installed
while read -r name nevra; do installed[$name]=$nevra; done </usr/share/rpm/packages

query='' names=() misses=0
for argument; do
	case $argument in
	--quiet) exec >/dev/null ;;
	--) ;;
	-*) query+=$argument ;;
	*) names+=("$argument") ;;
	esac
done
case $query in
-q | --query)
	for name in "${names[@]}"; do
		echo "${installed[$name]:-package $name is not installed}"
		[[ ${installed[$name]:-} ]] || ((++misses))
	done
	;;
-qa)
	for name in "${!installed[@]}"; do
		for pattern in "${names[@]:-*}"; do
			# shellcheck disable=SC2053 # It is a pattern.
			[[ $name != $pattern ]] || echo "${installed[$name]}"
		done
	done
	;;
-qf)
	for name in "${names[@]}"; do
		echo "file $name is not owned by any package"
		((++misses))
	done
	;;
*)
	echo "the lab's hosts cannot do this: rpm $*" >&2
	exit 1
	;;
esac
exit "$misses"
