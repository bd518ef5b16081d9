import { ApiObject, App, Chart } from 'cdk8s';
import type { Project } from '../table/model.js';
import { ControllerChart } from './ControllerChart.js';
import { crdOf } from './crd.js';
import type { Installation } from './installation.js';

/** Two charts, and so two files: the CRDs of the chosen controllers, and the rest. */
export function createApp(project: Project, installation: Installation, outdir?: string): App {
  const app = new App({ outdir });
  const crds = new Chart(app, 'crds');
  for (const resource of project.resources.values()) {
    const wanted =
      resource.declaredBy === undefined || installation.controllers.some(({ name }) => name === resource.declaredBy);
    if (wanted && !resource.external) new ApiObject(crds, resource.kind, crdOf(resource));
  }
  new ControllerChart(app, 'interlock', project, installation);
  return app;
}
