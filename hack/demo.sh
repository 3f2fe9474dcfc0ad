#!/usr/bin/env bash
# Boots a lab, runs the suite green, then injects a real regression and shows its diagnosis.
set -euo pipefail
cd "$(dirname "$0")/.."

export NODELIFE_LAB_NAME=demo-$$
artifacts=$PWD/nodelife-artifacts/demo
lab=bin/nodelife-lab
trap '$lab down' EXIT

say() { printf '\n=== %s\n\n' "$*"; }

say "Booting a three-node cluster that presents itself as OpenShift on AWS"
$lab up --platform aws

say "The three AWS regressions pass on a healthy cluster"
$lab exec -- nodelife run host-network-api machineset-public-ip node-reregister --allow-disruption --artifact-dir "$artifacts/healthy"

say "Now with bug 1796599: Machines no longer list their public DNS name"
$lab fault set machine-omits-public-dns
status=0
$lab exec -- nodelife run --bug 1796599 --allow-disruption --artifact-dir "$artifacts/faulty" || status=$?
if ((status != 10)) || [[ $(grep -m1 '"stage"' "$artifacts/faulty/result.json") != *serving-csr* ]]; then
  say "The demo went wrong: expected exit code 10 at stage serving-csr, got $status"
  exit 1
fi

say "Both went as expected. Open $artifacts/faulty/nodelife-summary.html for the report."
