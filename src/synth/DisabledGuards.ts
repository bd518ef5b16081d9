import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { clusterControllersOf } from '../table/agent.js';
import type { Project } from '../table/model.js';
import { whyWebhook } from '../table/analysis/policy.js';
import { type Installation, isGuarded } from './installation.js';
import { ADMISSION_API, NO_POLICY, policyNameOf } from './policyNames.js';

const annotations = {
  'kubernetes.io/description': 'Does nothing. It switches off what an earlier apply may have left.',
};

/**
 * `kubectl apply` removes nothing, so the guards of a controller that is taken out would stay in force. These objects
 * take their names and do nothing: an empty webhook configuration, and a binding with no policy for each policy.
 */
export class DisabledGuards extends Construct {
  constructor(scope: Construct, id: string, project: Project, installation: Installation) {
    super(scope, id);
    const { name, controllers, admissionPolicies } = installation;
    const all = [...clusterControllersOf(project).values()].flatMap(({ guards }) => guards);
    if (all.length > 0 && !isGuarded(installation)) {
      const [apiVersion, kind] = [ADMISSION_API, 'ValidatingWebhookConfiguration'];
      new ApiObject(this, 'webhooks', { apiVersion, kind, metadata: { name, annotations }, webhooks: [] });
    }
    const leftOut = all.filter((guard) => !controllers.some((controller) => controller.name === guard.controller));
    // Without `admissionPolicies` the cluster may lack the kind.
    for (const guard of admissionPolicies ? leftOut.filter((it) => !whyWebhook(it)) : []) {
      new ApiObject(this, `${guard.name}-binding`, {
        apiVersion: ADMISSION_API,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata: { name: policyNameOf(name, guard), annotations },
        spec: { policyName: NO_POLICY, validationActions: ['Audit'] },
      });
    }
  }
}
