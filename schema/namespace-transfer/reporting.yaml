# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Fragment
metadata: { name: reporting }
description: The phases, as a request and an approval both show them. Each sequence runs on one or the other.

sequences:
  record-start:
    - status: { phase: Preparing, complete: false, startTime: "${now}" }
    - condition: { type: Complete, status: "False", reason: Preparing, message: &preparing Locking the source and retaining its volume. }
    - event: { type: Normal, reason: Preparing, note: *preparing }

  record-step-back:
    - status: { phase: Pending, startTime: null, volumeName: null, contentName: null }
    - event: { type: Normal, reason: Pending, note: The preparation is undone. }

  record-progress:
    - condition: { type: Complete, status: "False", reason: Transferring, message: &committed Past the commit point. }

  record-commit:
    - status: { phase: Transferring }
    - run: record-progress
    - event: { type: Normal, reason: Transferring, note: *committed }

  record-success:
    - status: { phase: Complete, complete: true, endTime: "${now}" }
    - condition: { type: Complete, status: "True", reason: Transferred, message: &moved "${sourceKey} is now ${targetKey}." }
    - event: { type: Normal, reason: Complete, note: *moved }

  record-failure:
    - status: { phase: Failed, complete: false, endTime: "${now}", error: { reason: "${reason}", message: "${message}" } }
    - condition: { type: Complete, status: "False", reason: "${reason}", message: "${message}" }
    - event: { type: Warning, reason: Failed, note: "${reason}: ${message}" }
