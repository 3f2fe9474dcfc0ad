#!/bin/bash
# Runs on a node as a transient unit. Restarts the kubelet once Node $NODE is gone and its
# pods have been collected, or after $DEADLINE seconds whatever the API says.
ask() { oc --kubeconfig=/var/lib/kubelet/kubeconfig --request-timeout=10s get --raw "$1" 2>&1; }

while ((SECONDS < DEADLINE)); do
	if [[ $(ask "/api/v1/nodes/$NODE") == *'(NotFound)'* ]]; then
		# Were the Node back before its pods are collected, the old machine-config daemon would
		# live on, and only a new one rebuilds the annotations.
		limit=$((SECONDS + 120))
		until ((SECONDS >= limit)) || [[ $(ask "/api/v1/pods?fieldSelector=spec.nodeName=$NODE") == *'"items":[]'* ]]; do
			sleep 3
		done
		break
	fi
	sleep 3
done
systemctl restart kubelet.service
