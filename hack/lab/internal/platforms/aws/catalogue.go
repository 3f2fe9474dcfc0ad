package aws

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
)

// This file has the calls about things other than instances, which only Cluster API's provider makes.

type subnetsXML struct {
	Subnets []subnetXML `xml:"subnetSet>item"`
}

type subnetXML struct {
	ID   string `xml:"subnetId"`
	VPC  string `xml:"vpcId"`
	Zone string `xml:"availabilityZone"`
}

func (e *ec2) describeSubnets(_ context.Context, form url.Values) (any, error) {
	var answer subnetsXML
	for _, s := range e.subnets {
		fields := map[string]string{"state": "available", "subnet-id": s.id, "tag:Name": s.name}
		matches := true
		for name, patterns := range filtersIn(form) {
			value, known := fields[name]
			if !known {
				return nil, invalidFilter(name)
			}
			matches = matches && matchesAny(patterns, value)
		}
		if matches {
			answer.Subnets = append(answer.Subnets, subnetXML{s.id, vpcID, s.zone})
		}
	}
	return answer, nil
}

type instanceTypesXML struct {
	Types []instanceTypeXML `xml:"instanceTypeSet>item"`
}

type instanceTypeXML struct {
	Name         string `xml:"instanceType"`
	Architecture string `xml:"processorInfo>supportedArchitectures>item"`
	CPUs         int    `xml:"vCpuInfo>defaultVCpus"`
	MemoryMiB    int    `xml:"memoryInfo>sizeInMiB"`
}

func describeInstanceTypes(_ context.Context, form url.Values) (any, error) {
	var answer instanceTypesXML
	for _, name := range list(form, "InstanceType.%d") {
		if !strings.Contains(name, ".") {
			return nil, badRequest("InvalidInstanceType", "The following supplied instance types do not exist: [%s]", name)
		}
		answer.Types = append(answer.Types, instanceTypeXML{name, "x86_64", machineapi.CPUs, machineapi.MemoryMiB})
	}
	return answer, nil
}

type imagesXML struct {
	Images []imageXML `xml:"imagesSet>item"`
}

type imageXML struct {
	ID           string `xml:"imageId"`
	Architecture string `xml:"architecture"`
}

func describeImages(_ context.Context, form url.Values) (any, error) {
	var answer imagesXML
	for _, id := range list(form, "ImageId.%d") {
		if err := checkImage(id); err != nil {
			return nil, err
		}
		answer.Images = append(answer.Images, imageXML{id, "x86_64"})
	}
	return answer, nil
}

func checkImage(id string) error {
	if !slices.Contains([]string{imageID, oldImageID}, id) {
		return badRequest("InvalidAMIID.NotFound", "The image id '[%s]' does not exist", id)
	}
	return nil
}

// acknowledge answers a call about what the lab's instances do not have: security groups on their interfaces, and a metadata service.
func acknowledge(context.Context, url.Values) (any, error) { //nolint:unparam // Every action has this signature.
	return returnXML{true}, nil
}
