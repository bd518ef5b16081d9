import { App } from 'cdk8s';
import type { Project } from '../table/model.js';
import { ControllerChart } from './ControllerChart.js';
import { CrdChart } from './CrdChart.js';
import type { Installation } from './installation.js';

/** Two charts, and so two files: the CRDs of the chosen controllers, and the rest. */
export function createApp(project: Project, installation: Installation, outdir?: string): App {
  const app = new App({ outdir });
  new CrdChart(app, 'crds', project, installation);
  if (project.controllers.size > 0) new ControllerChart(app, 'interlock', project, installation);
  return app;
}
