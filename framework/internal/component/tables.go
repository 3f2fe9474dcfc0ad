package component

import "github.com/nodelife/nodelife/framework/stage"

var stages = map[stage.Stage]owner{
	stage.Instance: provisioner,
	// The operator serves the Ignition config, and owns the units that run before the kubelet.
	stage.Boot:           machineConfig,
	stage.ClientCSR:      approver,
	stage.Registered:     kubelet,
	stage.CloudProvider:  cloudController,
	stage.MachineLink:    machineAPI,
	stage.Ready:          kubelet,
	stage.ServingCSR:     approver,
	stage.MachineConfig:  machineConfig,
	stage.HostConfig:     machineConfig,
	stage.KubeletService: machineConfig,
	stage.Workload:       kubelet,
	stage.ServiceNetwork: network,
	stage.DNS:            dns,
	stage.Identity:       onPremOr(cloudController),
	stage.Drain:          drainer,
	stage.Removed:        machineProvider,
}

// causes has the code of every built-in verdict.
var causes = newTable([]row{
	{nobody, `*-by-others others-* out-of-capacity run-in-progress run-left-changes`},
	// These end in "could not test", which has no component, or say no more than their stage does.
	{undecided, `
		unfit-* *-around-outage *-by-unknown *-for-own-config *-unexplained
		autoscaler-may-be-at-limit autoscaler-may-be-cooling-down budget-does-not-cover-pod bystander-changed dns-node-just-left
		hook-holds-drain hook-holds-instance machine-config-operator-occupied machine-deleted-before-failing no-node no-other-dns-pod
		no-probe-run no-public-name no-volume-attached node-not-there-to-judge objects-not-read operator-degraded-for-others-pool
		os-image-not-pulled platform-unknown pool-held-by-others-cordon premise-unreadable probe-gave-no-result probe-made-no-attempt
		probe-pod-never-ran process-suspended remediated stage-not-built-in update-not-obstructed
		interruption-missed operator-waits-for-pool spot-machine-went-early spot-not-allowed`},
	// The stage is all that these tell.
	{undecided, `guest-drain-unfinished guest-never-joined guest-node-unhealthy system-pods-down two-nodes-one-instance`},
	{testOwner, `assertion-failed node-metadata-lost operator-degraded-by-joins operator-degraded-by-removals`},

	{provisioner, `instance-left-behind instance-not-running machine-failed no-instance-yet no-such-instance two-instances`},
	{machineProvider, `
		address-awaits-resync capacity-not-reported client-csr-name-unlisted invalid-spec-got-instance invalid-spec-unnoticed
		lost-instance-unnoticed machine-does-not-match-node machine-failed-without-message machine-lists-no-addresses
		machine-not-reconciled machine-still-there no-public-address node-address-unlisted node-name-unlisted
		serving-csr-address-unlisted serving-csr-name-unlisted volume-holds-deletion
		client-csr-machine-unnamed spot-not-labelled termination-handler-not-running`},
	{machineAPI, `
		*-machine-deleted *-machine-deleted-unasked machine-api-operator-*
		annotated-machine-spared deletion-skipped-drain drain-ignored-hook drain-left-protected-pod drain-of-unready-node-stuck
		drain-state-unknown drain-stuck drain-unfinished finalizer-keeps-node machine-being-deleted machine-metadata-not-on-node
		machine-missing machine-not-being-deleted machine-not-linked machine-not-running machineset-lacks-machines
		machineset-made-no-machine metadata-not-copied node-not-linked node-still-there nodes-machine-missing
		pre-drain-hook-not-reported pre-terminate-hook-ignored pre-terminate-hook-not-reported unjoined-machine-spared
		unprotected-pod-not-evicted victim-not-deleted wrong-machine-deleted default-not-filled-in default-size-not-offered
		machine-api-crashes-after-restart old-annotation-ignored`},
	{named(clusterAPIName), `mirror-not-synchronized move-changed-instance move-deleted-machine move-not-finished move-rebooted-host`},
	{drainer, `drain-ignored-budget pods-have-not-left`},
	{healthCheck, `
		max-unhealthy-not-reported remediated-over-max-unhealthy remediation-cordon-left remediation-taint-left spot-machine-left
		spot-machines-deleted-unjoined termination-notice-ignored unhealthy-machine-spared`},
	{autoscaler, `autoscaler-added-no-worker autoscaler-kept-idle-worker autoscaler-removal-unfinished`},
	{cloudController, `
		cloud-controller-manager-operator-* no-provider-id node-appeared-then-deleted node-deleted-while-off node-uninitialized
		cloud-controller-crashes-after-restart stale-provider-id`},
	// The cloud controller and the machine controller both delete Nodes, and leave no trace of which did.
	{cloudCompute, `*-node-deleted node-deleted node-deleted-unasked machines-node-gone node-replaced`},
	{onPremOr(cloudController), `address-family-missing duplicate-address node-address-changed`},

	{approver, `
		machine-approver-operator-* client-cert-expired client-csr-not-approved client-csr-refused client-csr-too-late
		new-client-cert-not-issued new-client-cert-refused serving-csr-not-approved serving-csr-refused too-many-pending-csrs
		machine-approver-crashes-after-restart`},
	// Its controllers sign what the approver has approved, and mark a silent Node.
	{controllerManager, `client-csr-not-issued serving-csr-not-issued ready-while-off stale-heartbeat`},

	{machineConfig, `
		*-rebooted *-rebooted-unasked *-given-config *-given-config-unasked *-became-degraded *-became-degraded-unasked
		*-was-cordoned *-was-cordoned-unasked *-was-drained *-was-drained-unasked *-was-paused *-was-paused-unasked
		*-from-config *-not-rolled-back machine-config-operator-*
		bad-config-spread bad-config-unnoticed config-annotations-missing config-change-stopped-pod config-not-assigned config-not-pools
		config-not-rendered config-refused config-unreconcilable cordoned-node-updated current-config-not-restored daemon-degraded
		daemon-not-running daemon-stuck-after-drift daemon-stuck-after-good-config degraded-node-not-rescued desired-config-not-reached
		desired-image-not-reached drained-uncordoned drift-unnoticed drifted-file-not-named empty-unit-degrades-node
		enabled-unit-not-running extra-reboot host-never-asked image-not-pools kubelet-service-disabled kubelet-too-old
		machine-config-node-left masked-unit-degrades-node needless-drain needless-reboot no-client-csr no-machine-config-node
		no-machine-config-operator node-cordoned node-in-no-pool node-in-two-pools node-not-uncordoned not-back-from-update
		not-cordoned-again
		not-drained-for-update paused-pool-updated-node pool-degraded pool-held-up pool-image-building pool-miscounts-nodes pool-missing
		pool-over-max-unavailable pool-paused pool-stays-degraded pool-unsettled rebooted-for-bad-config rebooted-under-new-pod
		rebooted-under-protected-pod rebooted-undrained removed-unit-running rollout-not-begun rollout-over-max-unavailable
		rollout-stalled third-config-given unpaused-pool-idle update-drain-failed update-drain-leaves-pod update-drain-unfinished
		update-reboot-without-drain updated-node-not-counted wrong-os-image-rendered
		daemon-pod-down lost-argument-blocks-update lost-argument-unnoticed daemon-ignores-stop daemon-not-back
		machine-config-controller-crashes-after-restart`},
	{hostedControlPlane, `ignition-not-reached no-ignition-payload`},
	{operatingSystem, `clock-ahead no-new-boot`},
	{kubelet, `
		*-went-unready *-went-unready-unasked *-was-tainted *-was-tainted-unasked
		client-cert-not-requested-again disk-pressure kubelet-service-inactive logs-and-exec-fail memory-pressure no-new-kubelet
		no-ready-condition no-serving-csr node-not-ready node-not-registered node-not-registered-again pending-pod-not-running
		pid-pressure pod-did-not-survive pod-does-not-start serving-cert-not-renewed`},
	{scheduler, `pod-not-scheduled`},
	{network, `
		*-cannot-reach-* api-service-* network-csr-not-issued network-unavailable no-udp-between-nodes pods-on-node-unreachable
		resolved-service-unreachable`},
	{dns, `dns-intermittent dns-silent dns-silent-over-tcp dns-silent-over-udp`},
	{storage, `
		moved-volume-pod-not-started volume-attached-to-deleted-node volume-attached-to-drained-node volume-cannot-be-attached
		volume-lost-data volume-outlived-claim volume-pod-not-running`},
})

// likelyCauses has the code of every likely cause, also of those that only earlier releases gave.
var likelyCauses = newTable([]row{
	{nobody, `run-not-cleaned-up`},
	// The pod or the budget may be anybody's, and the others may be the host's fault or its network's.
	{undecided, `budget-blocks-drain evicted-pod-does-not-end kubelet-fails-or-is-cut-off no-kubelet-to-end-pod`},
	{undecided, `os-registry-unreachable os-registry-unresolved`},

	{machineProvider, `
		cluster-api-lacks-control-plane
		deletion-needs-node machine-omits-private-address machine-omits-public-address machine-omits-public-name name-in-other-domain`},
	{cloudController, `guest-hostname-unreported instance-not-found no-suitable-vm-address`},
	{credentials, `cloud-controller-credentials-refused machine-api-credentials-refused`},
	{approver, `
		approver-client-flow-disabled approver-gave-up-before-addresses approver-gave-up-before-link approver-rejects-csr-shape
		kubelet-has-no-serving-cert name-has-trailing-dot name-in-other-case outside-approval-window too-many-pending-csrs`},
	// The installer makes the record for api-int, and in a cloud the firewall rules between the nodes.
	{installer, `ignition-server-unresolved`},
	{onPremOr(installer), `kubelet-unreachable`},
	{onPremOr(cloudController), `kubelet-cert-for-other-address`},
	// In a cloud, the operator's units set the host's name and the kubelet's.
	{onPremOr(machineConfig), `name-not-private-dns-name name-truncated`},
	{machineConfig, `
		config-change-unsupported config-file-changed config-file-missing current-config-file-missing daemon-crashing
		daemon-lists-all-nodes desired-config-not-set file-owner-wrong firstboot-failed ignition-cert-out-of-date
		ignition-cert-untrusted ignition-cert-without-san ignition-config-invalid ignition-server-unreachable
		ignition-version-unsupported kubelet-dependency-failed no-fallback-to-disk-config os-update-failed rendered-config-missing
		firstboot-unfinished os-packages-unresolvable unit-with-contents-masked`},
	{operatingSystem, `boot-broke-off wrong-os-image`},
	{kubelet, `kubelet-keeps-failing`},
	{runtime, `image-pull-fails runtime-not-answering`},
	{network, `network-plugin-not-ready network-pod-crashing out-of-pod-addresses`},
	{storage, `volume-still-attached`},
})
