package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	csiManaged = "CSIManaged"
	vmManaged  = "VMManaged"
)

// CsiVolumeInfo says which VMs want a volume, and who has its disk.
type CsiVolumeInfo struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitempty"`
}

type Spec struct {
	VolumeID     string `json:"volumeID"`
	PVName       string `json:"pvName"`
	PVCName      string `json:"pvcName"`
	PVCNamespace string `json:"pvcNamespace"`
	DiskPath     string `json:"diskPath,omitempty"`
	DiskUUID     string `json:"diskUUID,omitempty"`
	VMs          []VM   `json:"vms,omitempty"`
}

type VM struct {
	Name         string `json:"vmName"`
	InstanceUUID string `json:"vmInstanceUUID,omitempty"`
}

type Status struct {
	Ownership          string             `json:"ownership,omitempty"`
	Phase              string             `json:"phase,omitempty"`
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Error              string             `json:"error"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

type CsiVolumeInfoList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CsiVolumeInfo `json:"items"`
}

func (in *CsiVolumeInfo) DeepCopy() *CsiVolumeInfo {
	out := *in
	in.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	out.Spec.VMs = slices.Clone(in.Spec.VMs)
	out.Status.Conditions = slices.Clone(in.Status.Conditions)
	return &out
}

func (in *CsiVolumeInfo) DeepCopyObject() runtime.Object { return in.DeepCopy() }

func (in *CsiVolumeInfoList) DeepCopyObject() runtime.Object {
	out := *in
	out.Items = make([]CsiVolumeInfo, len(in.Items))
	for i := range in.Items {
		out.Items[i] = *in.Items[i].DeepCopy()
	}
	return &out
}

func addTypes(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: "cns.vmware.com", Version: "v1alpha1"}
	scheme.AddKnownTypes(version, &CsiVolumeInfo{}, &CsiVolumeInfoList{})
	metav1.AddToGroupVersion(scheme, version)
}
