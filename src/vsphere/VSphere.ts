import { readFileSync } from 'node:fs';
import { Catalog } from './Catalog.js';
import { type VSphereConfig, parseConfig } from './config.js';
import { UnusableError } from './errors.js';
import { Inventory } from './Inventory.js';
import { Session } from './Session.js';

export interface VCenter {
  host: string;
  session: Session;
  catalog: Catalog;
  inventory: Inventory;
}

/** The vCenters of one config file. Nothing is contacted until it is used. */
export class VSphere {
  readonly config: VSphereConfig;
  readonly #vCenters: readonly VCenter[];

  constructor(file: string, env: NodeJS.ProcessEnv) {
    let content: string;
    try {
      content = readFileSync(file, 'utf8');
    } catch (error) {
      throw new UnusableError(`cannot read the vSphere config: ${(error as Error).message}`);
    }
    this.config = parseConfig(file, content, env);
    this.#vCenters = this.config.vCenters.map((config) => {
      const session = new Session(config);
      return { host: config.host, session, catalog: new Catalog(session), inventory: new Inventory(session) };
    });
  }

  /** The named vCenter, or all of them. An unknown name is an error: asking the others would make its volumes seem gone. */
  vCenters(host?: string): readonly VCenter[] {
    const found = this.#vCenters.filter((vCenter) => !host || vCenter.host === host);
    if (found.length === 0)
      throw new UnusableError(`the volume is on vCenter ${host}, which the vSphere config does not have`);
    return found;
  }

  async close(): Promise<void> {
    await Promise.all(this.#vCenters.map(({ session }) => session.close()));
  }
}
