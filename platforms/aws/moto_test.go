package aws

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

// startMoto returns the address of an EC2 emulator that was written by others.
func startMoto(t *testing.T) string {
	g, program := NewWithT(t), os.Getenv("NODELIFE_TEST_MOTO")
	if program == "" {
		const advice = "set NODELIFE_TEST_MOTO to the path that hack/moto.sh prints"
		g.Expect(os.Getenv("CI")).NotTo(Equal("true"), advice)
		t.Skip(advice)
	}
	server := exec.CommandContext(t.Context(), program, "--host", "127.0.0.1", "--port", "0")
	server.Env = append(os.Environ(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false")
	log, err := server.StderrPipe()
	g.Expect(err).To(Succeed())
	g.Expect(server.Start()).To(Succeed())
	t.Cleanup(func() { _ = server.Wait() })

	listening := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	var said string
	for lines := bufio.NewScanner(log); lines.Scan(); said += lines.Text() + "\n" {
		if address := listening.FindString(lines.Text()); address != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return address
		}
	}
	t.Fatalf("moto ended before it listened:\n%s", said)
	return ""
}

func TestAgainstMoto(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	a := newAdapter(t, startMoto(t), keys)
	// So far this is an account without the cluster.
	clustertest.WantWrong(t, a.CheckAccess(ctx), "AWS_PROFILE")
	g.Expect(a.Instance(ctx, platform.Ref{Name: "nobody"})).Error().To(MatchError(ContainSubstring("no instance tagged")))
	g.Expect(a.Marked(ctx, prefix)).Error().To(MatchError(ContainSubstring("no instance tagged")))
	c, err := a.connect(ctx)
	g.Expect(err).To(Succeed())
	launch := func(name, cluster, relation string) types.Instance {
		out, err := c.ec2.RunInstances(ctx, &ec2.RunInstancesInput{
			ImageId: aws.String("ami-12345678"), MinCount: aws.Int32(1), MaxCount: aws.Int32(1),
			TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeInstance, Tags: []types.Tag{
				{Key: aws.String("Name"), Value: &name}, {Key: aws.String("kubernetes.io/cluster/" + cluster), Value: &relation},
			}}},
		})
		g.Expect(err).To(Succeed())
		return out.Instances[0]
	}
	ours := launch(prefix+"a", clustertest.InfraID, "owned")
	lookAlikes := []types.Instance{
		launch(prefix+"a", "other-cluster", "owned"),
		launch(prefix+"b", clustertest.InfraID, "shared"),
		launch("nodelife-r2-a", clustertest.InfraID, "owned"),
	}
	g.Expect(a.CheckAccess(ctx)).To(Succeed())
	id := *ours.InstanceId
	ref := platform.Ref{ProviderID: "aws:///us-west-2a/" + id}

	for _, ref := range []platform.Ref{ref, {ID: id}, {Name: prefix + "a"}, {Name: *ours.PrivateDnsName}} {
		g.Expect(a.Instance(ctx, ref)).To(And(
			HaveField("ID", id), HaveField("Name", prefix+"a"), HaveField("State", platform.Running),
			HaveField("PrivateIPs", ConsistOf(HaveField("String()", *ours.PrivateIpAddress))),
			HaveField("PublicIPs", ContainElement(HaveField("String()", *ours.PublicIpAddress))),
			HaveField("DNSNames", ConsistOf(*ours.PrivateDnsName, *ours.PublicDnsName))))
	}
	g.Expect(a.Console(ctx, ref)).To(ContainSubstring("Linux"))
	g.Expect(a.Stop(ctx, ref)).To(Succeed())
	g.Expect(a.Instance(ctx, ref)).To(HaveField("State", platform.Stopped))
	g.Expect(a.Start(ctx, ref)).To(Succeed())
	g.Expect(a.Instance(ctx, ref)).To(HaveField("State", platform.Running))

	resource := platform.Resource{Kind: "instance", ID: id, Name: prefix + "a"}
	g.Expect(a.Marked(ctx, prefix)).To(ConsistOf(resource))
	for _, other := range lookAlikes {
		claimed := platform.Resource{Kind: "instance", ID: *other.InstanceId, Name: prefix + "a"}
		g.Expect(a.Terminate(ctx, prefix, claimed)).To(MatchError(platform.ErrNotOurs))
		g.Expect(a.Instance(ctx, platform.Ref{ID: claimed.ID})).To(HaveField("State", platform.Running))
	}
	for range 2 {
		g.Expect(a.Terminate(ctx, prefix, resource)).To(Succeed())
	}
	g.Expect(a.Marked(ctx, prefix)).To(BeEmpty())
	for _, ref := range []platform.Ref{ref, {ID: "i-0123456789abcdef0"}, {Name: "nobody"}} {
		g.Expect(a.Instance(ctx, ref)).To(HaveField("State", platform.Gone))
	}

	successor := launch(prefix+"a", clustertest.InfraID, "owned")
	g.Expect(a.Instance(ctx, platform.Ref{Name: prefix + "a"})).To(HaveField("ID", *successor.InstanceId))
}
