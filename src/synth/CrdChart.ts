import { ApiObject, Chart } from 'cdk8s';
import type { Construct } from 'constructs';
import type { Project } from '../table/model.js';
import { crdOf } from './crd.js';
import type { Installation } from './installation.js';

/** The CRDs of the chosen controllers, and those that belong to none. */
export class CrdChart extends Chart {
  constructor(scope: Construct, id: string, project: Project, { controllers }: Installation) {
    super(scope, id);
    for (const { kind, declaredBy, external, declaration } of project.resources.values()) {
      const wanted = declaredBy === undefined || controllers.some(({ name }) => name === declaredBy);
      if (wanted && !external && declaration) new ApiObject(this, kind, crdOf(declaration));
    }
  }
}
