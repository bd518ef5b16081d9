// Command vcsim serves govmomi's vCenter and CNS simulators on a loopback port, and prints the port and the
// instance UUID of one VM. Then it prints what govmomi's finder makes of each datacenter on its standard input.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"os"

	"github.com/vmware/govmomi"
	_ "github.com/vmware/govmomi/cns/simulator"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// arrange adds datacenters whose names mislead, and puts the datastore of /F0/DC1 into a folder.
func arrange(ctx context.Context, finder *find.Finder) {
	top := must(finder.Folder(ctx, "/F0"))
	deep := must(top.CreateFolder(ctx, "eu west"))
	must(top.CreateDatacenter(ctx, "Twin"))
	must(deep.CreateDatacenter(ctx, "Twin"))
	must(deep.CreateDatacenter(ctx, "Zürich (1)"))
	must(deep.CreateDatacenter(ctx, "datacenter-99999"))
	finder.SetDatacenter(must(finder.Datacenter(ctx, "DC1")))
	datastore := must(finder.Datastore(ctx, "LocalDS_0"))
	folder := must(must(finder.Folder(ctx, "/F0/DC1/datastore")).CreateFolder(ctx, "fast"))
	task := must(folder.MoveInto(ctx, []types.ManagedObjectReference{datastore.Reference()}))
	must(task.WaitForResult(ctx))
}

func main() {
	model := simulator.VPX()
	// These are /DC0 and /F0/DC1, each with a datastore named LocalDS_0.
	model.Datacenter, model.Folder = 2, 1
	defer model.Remove()
	if err := model.Create(); err != nil {
		log.Fatal(err)
	}
	model.Service.TLS = new(tls.Config)
	model.Service.RegisterEndpoints = true
	server := model.Service.NewServer()
	defer server.Close()
	ctx := context.Background()
	finder := find.NewFinder(must(govmomi.NewClient(ctx, server.URL, true)).Client, false)
	arrange(ctx, finder)
	vm := model.Map().Any("VirtualMachine").(*simulator.VirtualMachine)
	fmt.Println(server.URL.Port(), vm.Config.InstanceUuid)
	// It ends with its standard input, so it cannot outlive the test.
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if found, err := finder.Datacenter(ctx, lines.Text()); err == nil {
			fmt.Println(found.Reference().Value, found.InventoryPath)
		} else {
			fmt.Println("none")
		}
	}
}
