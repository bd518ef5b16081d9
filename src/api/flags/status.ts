// The flags for the logs, metrics and health probes of `run` and `agent`.
import { InvalidArgumentError, Option } from 'commander';
import type { Address } from '../../runtime/listen.js';
import { LOG_LEVELS, type LogLevel } from '../../runtime/observability/log.js';

export interface StatusFlags {
  logLevel: LogLevel;
  metricsBindAddress: Address | 'off';
  healthProbeBindAddress: Address | 'off';
}

/** `host:port` or `:port`. As in controller-runtime, `0` turns the server off. */
export function parseAddress(text: string): Address | 'off' {
  if (text === '0') return 'off';
  const [, host, port] = /^\[?([^\]]*?)\]?:(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw new InvalidArgumentError('Write host:port, :port, or 0 for none.');
  return { host: host || undefined, port: Number(port) };
}

/** With no port it is off by default. */
export function addressOption(name: string, what: string, port?: number): Option {
  const usual = port === undefined ? '0' : `:${port}`;
  return new Option(`--${name}-bind-address <host:port>`, `where to serve ${what}; 0 for nowhere`)
    .default(parseAddress(usual), usual)
    .argParser(parseAddress);
}

export function unlessOff(address: Address | 'off'): Address | undefined {
  return address === 'off' ? undefined : address;
}

export function logLevelOption(): Option {
  return new Option('--log-level <level>', 'logs are JSON lines on standard error').choices(LOG_LEVELS).default('info');
}
