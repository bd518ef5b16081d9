package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const finalizer = "csi.vsphere.vmware.com/volume-protection"

// reconciler makes three writes to attach and two to detach. All its reads are cached.
type reconciler struct {
	client.Client
	cns *cns
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	info := &CsiVolumeInfo{}
	if err := r.Get(ctx, request.NamespacedName, info); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.ensureOwner(ctx, info); err != nil {
		return ctrl.Result{}, err
	}
	var err error
	switch wanted := len(info.Spec.VMs) > 0; {
	case wanted && info.Status.Ownership != vmManaged:
		err = r.unregister(ctx, info)
	case !wanted && info.Status.Ownership == vmManaged:
		err = r.register(ctx, info)
	case info.Status.Ownership == "":
		err = r.succeed(ctx, info, csiManaged, "InitialCSIManaged")
	}
	if err != nil {
		ready := metav1.Condition{Status: metav1.ConditionFalse, Reason: "ReconcileFailed", Message: err.Error()}
		// A pass that began from a stale cache fails too, and must not undo the status of the one before it.
		err = errors.Join(err, r.report(ctx, info, info.Status.Ownership, "Failed", ready, client.MergeFromWithOptimisticLock{}))
	}
	return ctrl.Result{}, err
}

func (r *reconciler) ensureOwner(ctx context.Context, info *CsiVolumeInfo) error {
	if len(info.OwnerReferences) > 0 || info.Spec.PVName == "" {
		return nil
	}
	volume, before := &corev1.PersistentVolume{}, info.DeepCopy()
	if err := r.Get(ctx, client.ObjectKey{Name: info.Spec.PVName}, volume); err != nil {
		return err
	}
	if err := controllerutil.SetOwnerReference(volume, info, r.Scheme(), controllerutil.WithBlockOwnerDeletion(true)); err != nil {
		return err
	}
	return r.Patch(ctx, info, client.MergeFrom(before))
}

func (r *reconciler) unregister(ctx context.Context, info *CsiVolumeInfo) error {
	disk, err := r.cns.unregister(ctx, info.Spec.VolumeID)
	if err != nil {
		return err
	}
	if err := r.change(ctx, info, func() { info.Spec.DiskPath, info.Spec.DiskUUID = disk.Path, disk.UUID }); err != nil {
		return err
	}
	if err := r.change(ctx, info, func() { controllerutil.AddFinalizer(info, finalizer) }); err != nil {
		return err
	}
	if err := r.succeed(ctx, info, vmManaged, "UnregisterSucceeded"); err != nil {
		return err
	}
	return r.cns.acknowledge(ctx, info.Spec.VolumeID)
}

func (r *reconciler) register(ctx context.Context, info *CsiVolumeInfo) error {
	claim, volume, class := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}, &storagev1.StorageClass{}
	if err := r.Get(ctx, client.ObjectKey{Namespace: info.Spec.PVCNamespace, Name: info.Spec.PVCName}, claim); err != nil {
		return err
	}
	if err := r.Get(ctx, client.ObjectKey{Name: info.Spec.PVName}, volume); err != nil {
		return err
	}
	if err := r.Get(ctx, client.ObjectKey{Name: volume.Spec.StorageClassName}, class); client.IgnoreNotFound(err) != nil {
		return err
	}
	policy := class.Parameters["storagePolicyID"]
	if source := volume.Spec.CSI; source != nil && source.VolumeAttributes["storagePolicyID"] != "" {
		policy = source.VolumeAttributes["storagePolicyID"]
	}
	if err := r.cns.register(ctx, info.Spec, policy, volume.Labels, claim.Labels); err != nil {
		return err
	}
	if err := r.succeed(ctx, info, csiManaged, "RegisterSucceeded"); err != nil {
		return err
	}
	return r.change(ctx, info, func() { controllerutil.RemoveFinalizer(info, finalizer) })
}

func (r *reconciler) change(ctx context.Context, info *CsiVolumeInfo, edit func()) error {
	before := info.DeepCopy()
	edit()
	return r.Patch(ctx, info, client.MergeFrom(before))
}

func (r *reconciler) succeed(ctx context.Context, info *CsiVolumeInfo, ownership, reason string) error {
	return r.report(ctx, info, ownership, "Succeeded", metav1.Condition{Status: metav1.ConditionTrue, Reason: reason})
}

func (r *reconciler) report(ctx context.Context, info *CsiVolumeInfo, ownership, phase string, ready metav1.Condition, options ...client.MergeFromOption) error {
	before := info.DeepCopy()
	ready.Type = "Ready"
	info.Status.Ownership, info.Status.Phase, info.Status.Error = ownership, phase, ready.Message
	info.Status.ObservedGeneration = info.Generation
	meta.SetStatusCondition(&info.Status.Conditions, ready)
	return r.Status().Patch(ctx, info, client.MergeFromWithOptions(before, options...))
}
