package ostree

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// listed is a deployment with its place among the others.
type listed struct {
	*Deployment
	release
	booted, staged bool
}

// list returns the deployments in the boot loader's order, so the booted one need not be the first.
func (s Sysroot) list(onlyBooted bool) ([]listed, error) {
	var all []listed
	for _, file := range []string{stagedFile, bootedFile, rollbackFile} {
		deployment, err := s.read(file)
		if err != nil {
			return nil, err
		}
		if deployment == nil || onlyBooted && file != bootedFile {
			continue
		}
		content, err := pull(deployment.Image)
		if err != nil {
			return nil, err
		}
		all = append(all, listed{deployment, content, file == bootedFile, file == stagedFile})
	}
	return all, nil
}

func (s Sysroot) statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Args: cobra.NoArgs}
	asJSON, onlyBooted := cmd.Flags().Bool("json", false, ""), cmd.Flags().BoolP("booted", "b", false, "")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := s.list(*onlyBooted)
		if err != nil {
			return err
		}
		if !*asJSON {
			cmd.Print(statusText(all))
			return nil
		}
		text, err := statusJSON(all)
		cmd.Println(text)
		return err
	}
	return cmd
}

func statusText(all []listed) string {
	text := "State: idle\nDeployments:\n"
	for _, d := range all {
		mark := " "
		if d.booted {
			mark = "*"
		}
		text += fmt.Sprintf("%s %s%s\n", mark, transport, d.Image)
		for _, row := range [][2]string{
			{"Digest", d.digest()}, {"Version", d.version() + " (2026-01-01T00:00:00Z)"},
			{"RemovedBasePackages", strings.Join(d.Removed, " ")}, {"LayeredPackages", strings.Join(d.Layered, " ")},
		} {
			if row[1] != "" {
				text += fmt.Sprintf("%25s: %s\n", row[0], row[1])
			}
		}
		text += "\n"
	}
	return text
}

func (d listed) digest() string {
	if _, digest, pinned := strings.Cut(d.Image, "@"); pinned {
		return digest
	}
	return "sha256:" + d.baseChecksum()
}

// memberName matches what the original follows with a space before the colon.
var memberName = regexp.MustCompile(`(?m)^( *"[^"]*"):`)

func statusJSON(all []listed) (string, error) {
	var deployments []map[string]any
	for _, d := range all {
		deployment := map[string]any{
			"id": "rhcos-" + d.checksum() + ".0", "osname": "rhcos", "serial": 0, "checksum": d.checksum(), "version": d.version(),
			"booted": d.booted, "staged": d.staged, "pinned": false, "unlocked": "none",
			"container-image-reference": transport + d.Image, "container-image-reference-digest": d.digest(),
			"requested-packages": append([]string{}, d.Layered...), "packages": append([]string{}, d.Layered...),
			"requested-base-removals": append([]string{}, d.Removed...),
			"base-commit-meta":        map[string]string{"ostree.manifest": d.manifest(), "ostree.manifest-digest": d.digest()},
		}
		if d.isLayered() {
			deployment["base-checksum"] = d.baseChecksum()
		}
		deployments = append(deployments, deployment)
	}
	text, err := json.MarshalIndent(map[string]any{"deployments": deployments, "transaction": nil, "cached-update": nil}, "", "  ")
	return memberName.ReplaceAllString(string(text), "$1 :"), err
}

// manifest has as many layers as a real image, which makes the status too long for a pod's termination message.
func (d listed) manifest() string {
	layers := make([]string, 51)
	for i := range layers {
		layers[i] = fmt.Sprintf(`{"mediaType":"application/vnd.oci.image.layer.v1.tar+gzip","digest":"sha256:%s"}`, checksum(d.Image, i))
	}
	return `{"schemaVersion":2,"layers":[` + strings.Join(layers, ",") + `]}`
}
