package cgroup

import (
	"slices"
	"testing"
)

func TestVersion1GroupsStayBelowTheCallers(t *testing.T) {
	got := below("4:memory:/job\n2:cpu,cpuacct:/\n1:name=systemd:/user.slice\n0::/user.slice\n", "lab").Child("host")
	want := []string{
		"/sys/fs/cgroup/memory/job/lab/host", "/sys/fs/cgroup/cpu,cpuacct/lab/host",
		"/sys/fs/cgroup/systemd/user.slice/lab/host", "/sys/fs/cgroup/unified/user.slice/lab/host",
	}
	if got.Path != "lab/host" || !slices.Equal(got.Dirs, want) {
		t.Errorf("got %+v", got)
	}
}
