package azure

import (
	"strings"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
)

type object = endpoint.Object

// render writes a resource as Resource Manager does.
func (g *group) render(r *resource, withInstanceView bool) object {
	properties := object{"provisioningState": "Succeeded"}
	answer := object{
		"id":         r.id,
		"name":       r.name,
		"type":       r.kind,
		"location":   location,
		"tags":       object{"kubernetes.io_cluster." + g.site.InfraID: "owned"},
		"properties": properties,
	}
	holder := g.holder(r)
	switch r.kind {
	case kindVM:
		disk := r.held(kindDisk)
		properties["vmId"] = r.vm.host.Spec.UUID
		properties["provisioningState"] = r.vm.provisioningState()
		properties["hardwareProfile"] = object{"vmSize": r.vm.size}
		properties["osProfile"] = object{"computerName": r.name, "adminUsername": "core"}
		properties["storageProfile"] = object{"osDisk": object{"name": disk.name, "managedDisk": object{"id": disk.id}}}
		properties["networkProfile"] = object{"networkInterfaces": []object{{"id": r.held(kindNIC).id}}}
		properties["diagnosticsProfile"] = object{"bootDiagnostics": object{"enabled": r.vm.bootDiagnostics}}
		if withInstanceView {
			properties["instanceView"] = renderInstanceView(r.vm)
		}
		if r.vm.zone != "" {
			answer["zones"] = []string{r.vm.zone}
		}
	case kindDisk:
		// The compute provider spells the group of a disk that it made in upper case.
		answer["id"] = strings.Replace(r.id, "/"+g.name+"/", "/"+strings.ToUpper(g.name)+"/", 1)
		properties["diskState"] = "Unattached"
		if holder != nil {
			properties["diskState"], answer["managedBy"] = "Attached", holder.id
		}
	case kindNIC:
		configuration := object{"primary": true}
		if r.address.IsValid() {
			configuration["privateIPAddress"] = r.address
		}
		if public := r.held(kindPublicIP); public != nil {
			configuration["publicIPAddress"] = object{"id": public.id}
		}
		properties["ipConfigurations"] = []object{{"name": "pipConfig", "properties": configuration}}
		properties["dnsSettings"] = object{"internalDomainNameSuffix": internalDomain}
		if holder != nil {
			properties["virtualMachine"] = object{"id": holder.id}
		}
	case kindPublicIP:
		answer["sku"] = object{"name": "Standard"}
		properties["ipAddress"] = r.address
		properties["publicIPAllocationMethod"] = "Static"
		properties["dnsSettings"] = object{"domainNameLabel": r.name, "fqdn": r.publicFQDN()}
	}
	return answer
}

func renderInstanceView(v *vm) object {
	power := strings.ToLower(v.powerState())
	return object{"statuses": []object{
		{"code": "ProvisioningState/" + strings.ToLower(v.provisioningState()), "level": "Info"},
		{"code": "PowerState/" + power, "level": "Info", "displayStatus": "VM " + power},
	}}
}
