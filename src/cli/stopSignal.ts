/** Aborts on SIGINT, SIGTERM or SIGHUP. A second signal does not force an exit: under npm, one Ctrl-C arrives twice. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, () => stop.abort());
  return stop.signal;
}
