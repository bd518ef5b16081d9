// The stand-in for vCenter on the node, and a caller of it.
//   vcenter.js serve OPTIONS.json    the simulator, with SOAP at ADDRESS:443 and its control API at 127.0.0.1:8989
//   vcenter.js create CONFIG SPEC    calls CnsCreateVolume, and prints the volume's ID
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { startSimulator } from '../../dist/lib/src/vsphere/simulator/startSimulator.js';
import { VSphere } from '../../dist/lib/src/vsphere/VSphere.js';

const [verb, file, spec] = process.argv.slice(2);

function relay(host, port, to) {
  createServer((socket) => pipeline(socket, connect(to, '127.0.0.1'), socket, () => undefined)).listen(port, host);
}

if (verb === 'serve') {
  const { address, ...options } = JSON.parse(readFileSync(file, 'utf8'));
  const { port, url } = await startSimulator(options);
  relay(address, 443, port);
  relay('127.0.0.1', 8989, Number(new URL(url).port));
} else {
  const vSphere = new VSphere(file, {});
  console.log(await vSphere.vCenters()[0].catalog.create(JSON.parse(spec), new AbortController().signal));
  await vSphere.close();
}
