// Command vcsim serves govmomi's vCenter and CNS simulators on a loopback port, and prints the port and the
// instance UUID of one VM.
package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"os"

	_ "github.com/vmware/govmomi/cns/simulator"
	"github.com/vmware/govmomi/simulator"
)

func main() {
	model := simulator.VPX()
	defer model.Remove()
	if err := model.Create(); err != nil {
		log.Fatal(err)
	}
	model.Service.TLS = new(tls.Config)
	model.Service.RegisterEndpoints = true
	server := model.Service.NewServer()
	defer server.Close()
	vm := model.Map().Any("VirtualMachine").(*simulator.VirtualMachine)
	fmt.Println(server.URL.Port(), vm.Config.InstanceUuid)
	// It ends with its standard input, so it cannot outlive the test.
	_, _ = io.Copy(io.Discard, os.Stdin)
}
