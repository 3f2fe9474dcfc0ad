package mco

import "crypto/tls"

// The faults that the Ignition server carries.
const (
	FaultIgnitionTooNew   = "ignition-spec-too-new"
	FaultNamelessIgnition = "ignition-cert-without-sans"
)

// unsupportedVersion is newer than any that the lab's hosts take.
const unsupportedVersion = "3.6.0"

func (o *operator) ignitionCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if o.Faults.Active(FaultNamelessIgnition) {
		return &o.ServingWithoutSANs, nil
	}
	return &o.Serving, nil
}
