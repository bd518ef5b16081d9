// The hand-written controller against which Interlock is measured. It follows the CSI driver's protocol, which does not survive a crash.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"net/http"
	"os"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

const (
	namespace = "vmware-system-csi"
	workers   = 10
	// The benchmark creates the objects under this name. A second one would make every write dearer.
	fieldManager = "interlock"
)

var healthAddress = flag.String("health-probe-bind-address", "127.0.0.1:8081", "where to serve /readyz")

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		ctrl.Log.Error(err, "stopped")
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var vCenter account
	if err := json.Unmarshal([]byte(os.Getenv("VCENTER")), &vCenter); err != nil {
		return err
	}
	catalog, err := connect(ctx, vCenter, workers)
	if err != nil {
		return err
	}
	config := ctrl.GetConfigOrDie()
	config.QPS = -1
	addTypes(scheme.Scheme)
	manager, err := ctrl.NewManager(config, ctrl.Options{
		HealthProbeBindAddress: *healthAddress,
		Metrics:                metrics.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject:         map[client.Object]cache.ByObject{&CsiVolumeInfo{}: {Namespaces: map[string]cache.Config{namespace: {}}}},
		},
	})
	if err != nil {
		return err
	}
	// Filled before it is ready, and not during the first detach.
	for _, kind := range []client.Object{&CsiVolumeInfo{}, &corev1.PersistentVolume{}, &corev1.PersistentVolumeClaim{}, &storagev1.StorageClass{}} {
		if _, err := manager.GetCache().GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	synced := func(request *http.Request) error {
		if manager.GetCache().WaitForCacheSync(request.Context()) {
			return nil
		}
		return errors.New("the caches are not full")
	}
	if err := manager.AddReadyzCheck("caches", synced); err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(manager).
		For(&CsiVolumeInfo{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(&reconciler{Client: client.WithFieldOwner(manager.GetClient(), fieldManager), cns: catalog})
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}
