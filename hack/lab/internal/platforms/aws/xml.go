package aws

import (
	"maps"
	"slices"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

type errorXML struct {
	Code      string `xml:"Errors>Error>Code"`
	Message   string `xml:"Errors>Error>Message"`
	RequestID string `xml:"RequestID"`
}

type returnXML struct {
	Return bool `xml:"return"`
}

type describeXML struct {
	Reservations []reservationXML `xml:"reservationSet>item"`
	NextToken    string           `xml:"nextToken,omitempty"`
}

type reservationXML struct {
	ID        string        `xml:"reservationId"`
	Instances []instanceXML `xml:"instancesSet>item"`
}

type instanceXML struct {
	ID         string   `xml:"instanceId"`
	Image      string   `xml:"imageId"`
	State      stateXML `xml:"instanceState"`
	Type       string   `xml:"instanceType"`
	LaunchTime string   `xml:"launchTime"`
	Zone       string   `xml:"placement>availabilityZone"`
	// EC2 sends both names even when they are empty, and leaves out absent addresses.
	PrivateDNS string         `xml:"privateDnsName"`
	PublicDNS  string         `xml:"dnsName"`
	PrivateIP  string         `xml:"privateIpAddress,omitempty"`
	PublicIP   string         `xml:"ipAddress,omitempty"`
	Subnet     string         `xml:"subnetId,omitempty"`
	VPC        string         `xml:"vpcId,omitempty"`
	Tags       []tagXML       `xml:"tagSet>item"`
	Interfaces []interfaceXML `xml:"networkInterfaceSet>item"`
}

type interfaceXML struct {
	Status     string       `xml:"status"`
	PrivateDNS string       `xml:"privateDnsName"`
	PrivateIP  string       `xml:"privateIpAddress"`
	Addresses  []addressXML `xml:"privateIpAddressesSet>item"`
}

type addressXML struct {
	IP string `xml:"privateIpAddress"`
}

type zonesXML struct {
	Zones []zoneXML `xml:"availabilityZoneInfo>item"`
}

type zoneXML struct {
	Name string `xml:"zoneName"`
	ID   string `xml:"zoneId"`
	Type string `xml:"zoneType"`
}

type stateXML struct {
	Code int    `xml:"code"`
	Name string `xml:"name"`
}

type tagXML struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

type changesXML struct {
	Changes []changeXML `xml:"instancesSet>item"`
}

type changeXML struct {
	ID       string   `xml:"instanceId"`
	Current  stateXML `xml:"currentState"`
	Previous stateXML `xml:"previousState"`
}

type consoleXML struct {
	InstanceID string `xml:"instanceId"`
	Timestamp  string `xml:"timestamp"`
	Output     string `xml:"output,omitempty"`
}

func reservation(i instance) reservationXML {
	return reservationXML{ID: "r" + i.id[1:], Instances: []instanceXML{describe(i)}}
}

func describe(i instance) instanceXML {
	x := instanceXML{
		ID:         i.id,
		Image:      i.image,
		State:      states[i.state],
		Type:       i.instanceType,
		LaunchTime: i.launched.UTC().Format(timeLayout),
		Zone:       i.zone,
		PublicDNS:  i.publicDNS(),
	}
	if i.state != power.Deleted {
		x.PrivateDNS, x.PrivateIP = privateDNS(i.host.Spec.Address), i.host.Spec.Address.String()
		x.Subnet, x.VPC = i.subnetID, vpcID
		x.Interfaces = []interfaceXML{
			{Status: "in-use", PrivateDNS: x.PrivateDNS, PrivateIP: x.PrivateIP, Addresses: []addressXML{{x.PrivateIP}}},
		}
	}
	if i.publicIP.IsValid() {
		x.PublicIP = i.publicIP.String()
	}
	for _, key := range slices.Sorted(maps.Keys(i.tags)) {
		x.Tags = append(x.Tags, tagXML{key, i.tags[key]})
	}
	return x
}
