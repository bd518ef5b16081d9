import { Catalog } from './Catalog.js';
import type { VCenterConfig, VSphereConfig } from './config.js';
import { readConfigFile } from './configFile.js';
import { UnusableError } from './errors.js';
import { Inventory } from './Inventory.js';
import { Session } from './Session.js';

const LOOK_AT_FILE_EVERY_MS = 1000;
/** A replaced session is kept this long, for the calls that are using it. */
const RETIREMENT_MS = 900_000;

export interface VCenter {
  host: string;
  session: Session;
  catalog: Catalog;
  inventory: Inventory;
}

type Report = (fields: Record<string, string>, message: string) => void;

export function reportTo(log: Record<'info' | 'warn', Report>): Report {
  return (fields, message) => log['error' in fields || 'warning' in fields ? 'warn' : 'info'](fields, message);
}

/**
 * The vCenters of one config file. Nothing is contacted until it is used.
 * The file is read again by its path, as a mounted Secret changes by a swap of links. A faulty one leaves the last in
 * force. With none, each call fails but the process lives, as its guards need no vCenter.
 */
export class VSphere {
  readonly #file: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #report: Report;
  readonly #retired = new Set<Session>();
  #config: VSphereConfig | undefined;
  #vCenters: readonly VCenter[] = [];
  #lookedAt: number = -Infinity;
  #complaint: string | undefined;
  #warnings: readonly string[] = [];

  constructor(file: string, env: NodeJS.ProcessEnv, report: Report = () => undefined) {
    this.#file = file;
    this.#env = env;
    this.#report = report;
    this.#reload();
  }

  get config(): VSphereConfig {
    this.#reload();
    if (!this.#config) throw new UnusableError(this.#complaint);
    return this.#config;
  }

  /** What the file has that looks like a mistake but stops nothing. */
  get warnings(): readonly string[] {
    this.#reload();
    return this.#warnings;
  }

  /** The named vCenter, or all of them. An unknown name is an error: asking the others would make its volumes seem gone. */
  vCenters(host?: string): readonly VCenter[] {
    const hosts = this.config.vCenters.map((vCenter) => vCenter.host).filter((known) => !host || known === host);
    const found = this.#vCenters.filter((vCenter) => hosts.includes(vCenter.host));
    if (found.length === 0)
      throw new UnusableError(`the volume is on vCenter ${host}, which the vSphere config does not have`);
    return found;
  }

  async close(): Promise<void> {
    await Promise.all(
      [...this.#retired, ...this.#vCenters.map(({ session }) => session)].map((session) => session.close()),
    );
  }

  #reload(): void {
    if (performance.now() - this.#lookedAt < LOOK_AT_FILE_EVERY_MS) return;
    this.#lookedAt = performance.now();
    const reading = readConfigFile(this.#file, this.#env);
    for (const warning of reading.warnings.filter((warning) => !this.#warnings.includes(warning)))
      this.#report({ warning }, 'the vSphere config may have a mistake');
    this.#warnings = reading.warnings;
    if ('error' in reading) {
      if (reading.error !== this.#complaint)
        this.#report(
          { error: reading.error },
          this.#config
            ? 'keeping the last good vSphere config'
            : 'no call can be made until the vSphere config is mended',
        );
      this.#complaint = reading.error;
      return;
    }
    this.#complaint = undefined;
    if (JSON.stringify(reading.config) === JSON.stringify(this.#config)) return;
    this.#report({ file: reading.file }, `${this.#config ? 'reloaded' : 'loaded'} the vSphere config`);
    this.#config = reading.config;
    this.#connect(reading.config);
  }

  /** Keeps the session of each vCenter whose settings are unchanged. */
  #connect({ vCenters }: VSphereConfig): void {
    const before = this.#vCenters;
    const open = (config: VCenterConfig): VCenter => {
      const session = new Session(config, () => this.#reload());
      return { host: config.host, session, catalog: new Catalog(session), inventory: new Inventory(session) };
    };
    this.#vCenters = vCenters.map(
      (config) =>
        before.find(({ session }) => JSON.stringify(session.config) === JSON.stringify(config)) ?? open(config),
    );
    for (const { session } of before.filter((vCenter) => !this.#vCenters.includes(vCenter))) {
      session.succeedWith(this.#vCenters.find(({ host }) => host === session.config.host)?.session);
      this.#retired.add(session);
      setTimeout(() => this.#retired.delete(session) && void session.close(), RETIREMENT_MS).unref();
    }
  }
}
