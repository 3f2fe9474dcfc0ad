package azure

import (
	"net/http"
	"strings"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
)

// The tenant's only service principal. Its secrets are dummies, spelled to be easy to search for.
const (
	tenantID     = "00000000-0000-4000-8000-00000000ab02"
	clientID     = "00000000-0000-4000-8000-00000000ab03"
	clientSecret = "lab-dummy-secret-azure-client"
	accessToken  = "lab-dummy-secret-azure-token"
	sasPrefix    = "lab-dummy-secret-azure-sas-"

	audience = "https://management.lab.invalid/"
)

// handleLogin adds what a client needs to get a token from a cloud that it knows
// only by its Resource Manager address.
func handleLogin(mux *http.ServeMux) {
	mux.HandleFunc("GET /metadata/endpoints", func(w http.ResponseWriter, r *http.Request) {
		endpoint.WriteJSON(w, http.StatusOK, object{
			"authentication": object{"loginEndpoint": origin(r) + "/", "audiences": []string{audience}},
		})
	})
	mux.HandleFunc("GET /{tenant}/v2.0/.well-known/openid-configuration", inTenant(func(w http.ResponseWriter, r *http.Request) {
		authority := origin(r) + "/" + tenantID
		endpoint.WriteJSON(w, http.StatusOK, object{
			"issuer":                 authority + "/v2.0",
			"authorization_endpoint": authority + "/oauth2/v2.0/authorize",
			"token_endpoint":         authority + "/oauth2/v2.0/token",
		})
	}))
	mux.HandleFunc("POST /{tenant}/oauth2/v2.0/token", inTenant(issueToken))
}

func inTenant(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if tenant := r.PathValue("tenant"); tenant != tenantID {
			refuseLogin(w, http.StatusBadRequest, "invalid_tenant", "AADSTS90002: Tenant '"+tenant+"' not found.")
			return
		}
		handle(w, r)
	}
}

func issueToken(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.PostFormValue("grant_type") != "client_credentials":
		refuseLogin(w, http.StatusBadRequest, "unsupported_grant_type", "AADSTS70003: The app requested an unsupported grant type.")
	case r.PostFormValue("client_id") != clientID:
		refuseLogin(w, http.StatusBadRequest, "unauthorized_client", "AADSTS700016: Application was not found in the directory.")
	case r.PostFormValue("client_secret") != clientSecret:
		refuseLogin(w, http.StatusUnauthorized, "invalid_client", "AADSTS7000215: Invalid client secret provided.")
	case !strings.Contains(r.PostFormValue("scope"), audience):
		refuseLogin(w, http.StatusBadRequest, "invalid_resource", "AADSTS500011: The resource principal was not found in the tenant.")
	default:
		endpoint.WriteJSON(w, http.StatusOK, object{"token_type": "Bearer", "expires_in": 3599, "access_token": accessToken})
	}
}

func refuseLogin(w http.ResponseWriter, status int, code, description string) {
	endpoint.WriteJSON(w, status, object{"error": code, "error_description": description})
}
