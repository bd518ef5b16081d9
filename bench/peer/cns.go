package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"time"
)

const volumeManager = `<_this type="CnsVolumeManager">cns-volume-manager</_this>`

// account is read from the environment, as JSON.
type account struct{ URL, User, Password, CAFile, Datacenter, ClusterID string }

// cns speaks the three calls that the controller needs, over kept-alive connections.
type cns struct {
	account
	http        *http.Client
	vsanVersion string
}

type disk struct {
	Path  string `xml:"backingDiskPath"`
	UUID  string `xml:"diskUUID"`
	Fault *struct {
		Cause struct {
			Type string `xml:"type,attr"`
		} `xml:"fault"`
	} `xml:"fault"`
}

type reply struct {
	Fault string `xml:"faultstring"`
	Value struct {
		Task  string `xml:",chardata"`
		State string `xml:"objects>propSet>val>state"`
		Error string `xml:"objects>propSet>val>error>localizedMessage"`
		Disk  disk   `xml:"objects>propSet>val>result>volumeResults"`
	} `xml:"returnval"`
}

func tag(name, text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text))
	return "<" + name + ">" + escaped.String() + "</" + name + ">"
}

func connect(ctx context.Context, to account, workers int) (*cns, error) {
	authority, err := os.ReadFile(to.CAFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	jar, _ := cookiejar.New(nil)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: workers}
	c := &cns{account: to, http: &http.Client{Transport: transport, Jar: jar}}
	var versions struct {
		Newest string `xml:"namespace>version"`
	}
	if err := c.send(ctx, http.MethodGet, "/sdk/vsanServiceVersions.xml", "", "", &versions); err != nil {
		return nil, err
	}
	c.vsanVersion = versions.Newest
	login := `<_this type="SessionManager">sessionManager</_this>` + tag("userName", to.User) + tag("password", to.Password)
	_, err = c.call(ctx, "/sdk", "urn:vim25/9.2", `<Login xmlns="urn:vim25">`+login+`</Login>`)
	return c, err
}

func (c *cns) send(ctx context.Context, method, path, action, body string, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("SOAPAction", action)
	request.Header.Set("Content-Type", "text/xml")
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return xml.Unmarshal(text, into)
}

func (c *cns) call(ctx context.Context, path, action, content string) (reply, error) {
	const opening = `<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><Body>`
	var envelope struct {
		Body struct {
			Reply reply `xml:",any"`
		}
	}
	err := c.send(ctx, http.MethodPost, path, action, opening+content+"</Body></Envelope>", &envelope)
	if fault := envelope.Body.Reply.Fault; err == nil && fault != "" {
		err = errors.New(fault)
	}
	return envelope.Body.Reply, err
}

func (c *cns) callManager(ctx context.Context, method, content string) (reply, error) {
	return c.call(ctx, "/vsanHealth", "urn:vsan/"+c.vsanVersion, "<"+method+` xmlns="urn:vsan">`+volumeManager+content+"</"+method+">")
}

// runTask polls as Interlock does: at once, and then after 10 ms, doubling.
func (c *cns) runTask(ctx context.Context, method, content string) (disk, error) {
	started, err := c.callManager(ctx, method, content)
	if err != nil {
		return disk{}, err
	}
	poll := `<RetrievePropertiesEx xmlns="urn:vim25"><_this type="PropertyCollector">propertyCollector</_this><specSet>` +
		`<propSet><type>Task</type><pathSet>info</pathSet></propSet><objectSet><obj type="Task">` + started.Value.Task +
		`</obj></objectSet></specSet><options/></RetrievePropertiesEx>`
	for delay := 10 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		info, err := c.call(ctx, "/sdk", "urn:vsan/"+c.vsanVersion, poll)
		if err != nil || info.Value.State == "success" {
			return info.Value.Disk, err
		}
		if info.Value.State == "error" {
			return disk{}, fmt.Errorf("%s: %s", method, info.Value.Error)
		}
		time.Sleep(delay)
	}
}

func (c *cns) unregister(ctx context.Context, id string) (disk, error) {
	spec := "<unregisterSpec><volumeId>" + tag("id", id) + "</volumeId>" + tag("targetVolumeType", "LEGACY_DISK") + "</unregisterSpec>"
	result, err := c.runTask(ctx, "CnsUnregisterVolumeEx", spec)
	if err == nil && result.Fault != nil {
		err = fmt.Errorf("unregistering %s: %s", id, result.Fault.Cause.Type)
	}
	return result, err
}

func (c *cns) acknowledge(ctx context.Context, id string) error {
	_, err := c.callManager(ctx, "CnsAcknowledgeUnregister", "<volumeIds>"+tag("id", id)+"</volumeIds>")
	return err
}

func (c *cns) entity(name, kind string, labels map[string]string, more string) string {
	pairs := ""
	for key, value := range labels {
		pairs += "<labels>" + tag("key", key) + tag("value", value) + "</labels>"
	}
	return `<entityMetadata xsi:type="CnsKubernetesEntityMetadata">` + tag("entityName", name) + pairs +
		tag("clusterId", c.ClusterID) + tag("entityType", kind) + more + "</entityMetadata>"
}

func (c *cns) register(ctx context.Context, volume Spec, policy string, volumeLabels, claimLabels map[string]string) error {
	datastore, file, _ := strings.Cut(strings.TrimPrefix(volume.DiskPath, "["), "] ")
	backing := c.URL + "/folder/" + file + "?" + url.Values{"dcPath": {c.Datacenter}, "dsName": {datastore}}.Encode()
	cluster := tag("clusterType", "KUBERNETES") + tag("clusterId", c.ClusterID) + tag("vSphereUser", c.User) + tag("clusterFlavor", "WORKLOAD")
	reference := "<referredEntity>" + tag("entityType", "PERSISTENT_VOLUME") + tag("entityName", volume.PVName) + "</referredEntity>"
	spec := tag("name", volume.PVName) + tag("volumeType", "BLOCK") + "<volumeId>" + tag("id", volume.VolumeID) + "</volumeId>" +
		"<metadata><containerCluster>" + cluster + "</containerCluster>" +
		c.entity(volume.PVCName, "PERSISTENT_VOLUME_CLAIM", claimLabels, tag("namespace", volume.PVCNamespace)+reference) +
		c.entity(volume.PVName, "PERSISTENT_VOLUME", volumeLabels, "") + "</metadata>" +
		`<backingObjectDetails xsi:type="CnsBlockBackingDetails">` + tag("backingDiskUrlPath", backing) + "</backingObjectDetails>"
	if policy != "" {
		spec += `<profile xsi:type="VirtualMachineDefinedProfileSpec">` + tag("profileId", policy) + "</profile>"
	}
	result, err := c.runTask(ctx, "CnsCreateVolume", "<createSpecs>"+spec+"</createSpecs>")
	if err != nil || result.Fault == nil {
		return err
	}
	if cause := result.Fault.Cause.Type; cause != "CnsAlreadyRegisteredFault" && cause != "CnsVolumeAlreadyExistsFault" {
		return fmt.Errorf("registering %s: %s", volume.VolumeID, cause)
	}
	return nil
}
