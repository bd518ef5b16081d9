import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { Guard } from '../table/model.js';
import { matchConditionsOf, policyOf } from '../table/policy.js';
import { namespaceSelectorOf, ruleOf } from './guardScope.js';

const apiVersion = 'admissionregistration.k8s.io/v1';

/** A ValidatingAdmissionPolicy and its binding for each guard that needs no webhook. */
export class Policies extends Construct {
  constructor(scope: Construct, id: string, installationName: string, guards: readonly Guard[]) {
    super(scope, id);
    for (const guard of guards) {
      const metadata = { name: `${installationName}-${guard.name}` };
      const each = guard.each?.read;
      new ApiObject(this, guard.name, {
        apiVersion,
        kind: 'ValidatingAdmissionPolicy',
        metadata,
        spec: {
          failurePolicy: guard.onError === 'deny' ? 'Fail' : 'Ignore',
          paramKind: each && { apiVersion: each.resource.apiVersion, kind: each.resource.kind },
          matchConstraints: { resourceRules: [ruleOf(guard)], namespaceSelector: namespaceSelectorOf(guard) },
          matchConditions: matchConditionsOf(guard),
          ...policyOf(guard),
        },
      });
      const paramRef = each && {
        namespace: each.resource.namespace,
        selector: each.selector?.evaluate(new Map(Object.entries(guard.constants))) ?? {},
        parameterNotFoundAction: 'Allow',
      };
      new ApiObject(this, `${guard.name}-binding`, {
        apiVersion,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata,
        spec: { policyName: metadata.name, validationActions: ['Deny'], paramRef },
      });
    }
  }
}
