#!/usr/bin/env bash
# Runs the shards of make test-long that have not yet passed for this source tree.
#
#   hack/test-long.sh [NAME...]   only these shards, or the shards of these tests, in this order
#   hack/test-long.sh --list      print every shard's name
#
# A shard is one of the make targets below, or one test in hack/lab/suitetest that takes a lab.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

targets=(lint test-unit test-lab-commands image)
# These shards take every core: the make targets, and the labs that run all scenarios side by side.
# Beside other labs, their nodes would be too slow to start a probe pod within the lab's timeouts.
alone='^[^T]|^TestKindsOfCluster/(cluster-api|gcp)$'
suitetest=${SUITETEST:-$root/bin/suitetest}
# It holds a file for each lab that a shard has started, named after the lab, which ends in the shard's process ID.
labs=$root/bin/test-long/labs
export NODELIFE_TEST_LONG=true
unset NODELIFE_TEST_KILL_POINTS # Part of a shard must not count as all of it.

# list_shards has -short skip each test that takes a lab, and prints those in which it was for that reason.
list_shards() {
  printf '%s\n' "${targets[@]}"
  (cd hack/lab/suitetest && "$suitetest" -test.short -test.v -test.parallel=1) |
    awk '/^=== (RUN|CONT|NAME) / { test = $3 } /a lab is not short$/ { print test }' | sort -V
}

# source_tree prints a hash of every file that git does not ignore, committed or not.
source_tree() {
  git ls-files -z --cached --others --exclude-standard | sort -zu | { xargs -0 sha256sum 2>/dev/null || true; } | sha256sum | cut -c1-12
}

# remove_orphans takes down the labs of shards that were killed.
remove_orphans() {
  local lab
  for lab in "$labs"/*; do
    if [[ -e $lab && ! -d /proc/${lab##*-} ]]; then
      bin/nodelife-lab down --name "${lab##*/}" && rm -f "$lab"
    fi
  done
}

run_lab_test() {
  local lab=long-$$
  touch "$labs/$lab"
  # With CI=true a test that cannot run fails, and does not pass by skipping.
  cd hack/lab/suitetest
  CI=true NODELIFE_TEST_LAB_NAME=$lab "$suitetest" -test.v -test.run "^${1//\//\$/^}\$"
}

# run_shard leaves the shard's output in a file that ends in .passed or .failed, or in .running if it is killed.
run_shard() {
  local shard=$1 file=$RESULTS/${1//\//.} run=run_lab_test result=passed
  [[ $shard == Test* ]] || run="make"
  rm -f "$file.failed"
  echo "started  $shard"
  ("$run" "$shard") &>"$file.running" || result=failed
  mv "$file.running" "$file.$result"
  echo "$result   $shard after $(((SECONDS + 30) / 60)) min: ${file#"$root"/}.$result"
}

# not_passed filters names of shards.
not_passed() {
  local shard
  while read -r shard; do
    [[ -e $RESULTS/${shard//\//.}.passed ]] || echo "$shard"
  done
}

case ${1:-} in
--list) list_shards && exit ;;
--shard) run_shard "$2" && exit ;;
esac

all=$(list_shards)
chosen=$all
if (($# > 0)); then
  chosen=$(for name; do
    awk -v name="$name" '$0 == name || index($0, name "/") == 1' <<<"$all" | grep . ||
      { echo "test-long: there is no shard $name; hack/test-long.sh --list names them" >&2 && exit 2; }
  done | awk '!seen[$0]++')
fi

RESULTS=$root/bin/test-long/$(source_tree)
export RESULTS
mkdir -p "$RESULTS" "$labs"
remove_orphans
trap remove_orphans EXIT

due=$(not_passed <<<"$chosen")
awk -v alone="$alone" '$0 ~ alone' <<<"$due" | xargs -r -n 1 hack/test-long.sh --shard
awk -v alone="$alone" '$0 !~ alone' <<<"$due" | xargs -r -n 1 -P "${LABS:-4}" hack/test-long.sh --shard

echo "$(not_passed <<<"$all" | wc -l) of $(wc -l <<<"$all") shards have yet to pass for this source tree"
failed=$(not_passed <<<"$chosen")
if [[ -n $failed ]]; then
  printf 'test-long: these shards failed:\n%s\n' "$failed" >&2
  exit 1
fi
