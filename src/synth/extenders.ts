import type { Controller } from '../table/model.js';

export interface Extender {
  controller: string;
  /** As `--set` takes it. */
  setting: string;
  port: number;
}

/** The controllers that kube-scheduler is to ask, each with the port in its address setting. */
export function extendersOf({
  controllers,
  settings,
}: {
  controllers: readonly Controller[];
  settings: Readonly<Record<string, string>>;
}): Extender[] {
  return controllers.flatMap(({ name, schedulerExtender, settings: declared }) => {
    if (!schedulerExtender) return [];
    const setting = `${name}.${schedulerExtender.addressSetting}`;
    const address = settings[setting] ?? String(declared.get(schedulerExtender.addressSetting)?.default);
    const port = Number(/:(\d+)$/.exec(address)?.[1]);
    if (!(port > 0 && port < 65536)) throw new Error(`${setting} is "${address}". Write host:port or :port.`);
    return [{ controller: name, setting, port }];
  });
}
