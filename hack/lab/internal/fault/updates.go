package fault

import (
	"slices"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// updateFaults are fixes to what the real machine-config operator does within one node's update. No stand-in carries them.
func updateFaults() []Fault {
	faults := slices.Concat(rollbackFaults(), drainFaults(), contentFaults())
	for i := range faults {
		faults[i].Grade, faults[i].Carrier = Real, onlyReal(component.MCO)
	}
	return faults
}

func onRealMCO(scenario, stage string) []Proof {
	return []Proof{on("aws", scenario, stage, Newcomer).withReal(component.MCO)}
}

// inUpdate is an edit to the file that has the daemon's update.
func inUpdate(fixed, unfixed string) upstream.Revert {
	return upstream.Revert{Program: upstream.MachineConfigDaemon, File: "pkg/daemon/update.go", Fixed: fixed, Unfixed: unfixed}
}

func rollbackFaults() []Fault {
	midway := onRealMCO("update-fails-midway", "machine-config")
	const (
		back    = "(oldIgnConfig.Passwd.Users, newIgnConfig.Passwd.Users)"
		forward = "(newIgnConfig.Passwd.Users, oldIgnConfig.Passwd.Users)"
		// Only the rollback's calls are indented so far.
		keys     = "\t\t\t\tif err := dn.updateSSHKeys"
		password = "\t\t\tif err := dn.SetPasswordHash"
		files    = "dn.updateFiles(newIgnConfig, oldIgnConfig, skipCertificateWrite)"
	)
	return []Fault{{
		Name:  "mcd-rollback-keeps-keys",
		Cause: "when an update fails, the daemon writes the new SSH keys and password again in place of the old",
		Bugs:  []string{"OCPBUGS-84332"}, Proofs: midway,
		Origin: backporting("3d98512a9", inUpdate(keys+back, keys+forward), inUpdate(password+back, password+forward)),
	}, {
		Name:  "mcd-rollback-keeps-units",
		Cause: "when an update fails, the daemon writes the new units again in place of the old",
		Bugs:  []string{"OCPBUGS-84218"}, Proofs: midway,
		// The mistake was made after the pinned version, and is put in here.
		Origin: reverting("fd094b028", inUpdate(files, "errors.Join(dn.writeFiles(oldIgnConfig.Storage.Files, skipCertificateWrite), "+
			"dn.writeUnits(newIgnConfig.Systemd.Units), dn.deleteStaleData(newIgnConfig, oldIgnConfig))")),
	}}
}

func drainFaults() []Fault {
	inDrain := func(fixed, unfixed string) upstream.Revert {
		const file = "pkg/controller/drain/drain_controller.go"
		return upstream.Revert{Program: upstream.MachineConfigController, File: file, Fixed: fixed, Unfixed: unfixed}
	}
	uncordoned := onRealMCO("uncordon-during-drain", "drain")
	const (
		afterDrain  = "\tdefault:\n"
		stillClosed = `if now, err := ctrl.kubeClient.CoreV1().Nodes().Get(context.TODO(), name, metav1.GetOptions{}); err != nil {
			return err
		} else if !now.Spec.Unschedulable {
			ctrl.enqueueNode(now)
			return nil
		}
`
	)
	return []Fault{{
		Name:  "mcc-cordons-only-once",
		Cause: "the drain controller does not cordon a node again when it repeats a drain",
		Bugs:  []string{"OCPBUGS-60537"}, Proofs: uncordoned,
		Origin: backporting("e2bd1c041", inDrain(
			"if cordoned := node.Spec.Unschedulable; !(cordoned && isOngoingDrain) {", "if !isOngoingDrain {")),
	}, {
		Name:  "mcc-ends-drain-uncordoned",
		Cause: "the drain controller reports a node as drained although somebody has uncordoned it meanwhile",
		Bugs:  []string{"OCPBUGS-85237"}, Proofs: uncordoned,
		Origin: backporting("25d9c6dc5", inDrain(stillClosed+afterDrain, afterDrain)),
	}}
}

// contentFaults are mistakes in what the daemon writes to a host, or expects to find there.
func contentFaults() []Fault {
	in := func(file, fixed, unfixed string) upstream.Revert {
		return upstream.Revert{Program: upstream.MachineConfigDaemon, File: "pkg/daemon/" + file, Fixed: fixed, Unfixed: unfixed}
	}
	const writers, validation = "file_writers.go", "on_disk_validation.go"
	onHost := onRealMCO("config-host-content", "host-config")
	return []Fault{{
		Name:  "mcd-enables-empty-unit",
		Cause: "the daemon has systemd enable a unit that has no contents and does not exist",
		Bugs:  []string{"OCPBUGS-56648"}, Proofs: onRealMCO("config-host-content", "machine-config"),
		Origin: backporting("b14bd5c7c", inUpdate(
			`if hasNone := u.Contents == nil || *u.Contents == ""; u.Enabled != nil && hasNone &&
			exec.Command("systemctl", "list-unit-files", u.Name).Run() != nil {
			continue
		}
		if u.Enabled != nil {`, "if u.Enabled != nil {")),
	}, {
		Name:  "mcd-keys-owned-by-root",
		Cause: "the daemon leaves the file of SSH keys to root, so that sshd cannot read it for core",
		Bugs:  []string{"1956739"}, Proofs: onHost,
		Origin: reverting("5a1d9b2ae", inUpdate("os.FileMode(0o600), uid, gid)", "os.FileMode(0o600), 0*uid, 0*gid)")),
	}, {
		Name:  "mcd-ignores-compression",
		Cause: "the daemon writes a compressed file without unpacking it, and expects to find it so",
		Bugs:  []string{"1970218"}, Proofs: onHost,
		Origin: reverting("200cff25a",
			in(writers, "file.Contents.Compression)", "nil)"), in(validation, " f.Contents.Compression)", " nil)")),
	}, {
		Name:  "mcd-ignores-file-owner",
		Cause: "the daemon looks up a file's owner by name, and then gives the file to root",
		Bugs:  []string{"2027000"}, Proofs: onHost,
		Origin: reverting("63dbed795", in(writers, "var err error ", ""),
			in(writers, "uid, err = ", "uid, err := "), in(writers, "gid, err = ", "gid, err := ")),
	}, {
		Name:  "mcd-validates-masked-unit",
		Cause: "after the reboot the daemon expects a masked unit to have the contents that its config gives it",
		Bugs:  []string{"OCPBUGS-3909"}, Proofs: onRealMCO("config-host-content", "machine-config"),
		Origin: reverting("52135492b", in(validation, "return nil\n\t}\n\n\treturn checkFileContentsAndMode(path, []byte(*unit",
			"}\nreturn checkFileContentsAndMode(path, []byte(*unit")),
	}}
}
