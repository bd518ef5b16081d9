import { expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../src/dev/freePort.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { useFleet } from '../machines/Fleet.js';
import { eventually } from '../support/cluster.js';
import { start } from '../support/interlock.js';

const fleet = useFleet();
const deviceID = '6f0d2a52-5a1c-4c0e-9d4e-0c6f3f1f7a10';

test("a HardReboot cuts and restores the power of a host of OpenStack's Redfish emulator", async () => {
  const { dir } = fleet.cluster;
  const write = (name: string, content: string) => (writeFileSync(join(dir, name), content), join(dir, name));
  const [{ cert, key }, port] = [await issueCertificate(), await freePort()];
  const systems = [{ uuid: deviceID, name: 'host', power_state: 'On', nics: [] }];
  const config = write(
    'sushy.conf',
    `SUSHY_EMULATOR_STATE_DIR = ${JSON.stringify(dir)}\nSUSHY_EMULATOR_FAKE_SYSTEMS = ${JSON.stringify(systems)}\n`,
  );
  const tls = [`--ssl-certificate=${write('sushy.crt', cert)}`, `--ssl-key=${write('sushy.key', key)}`];
  const emulator = start([
    'sushy-emulator',
    '--fake',
    `--config=${config}`,
    '--interface=127.0.0.1',
    `--port=${port}`,
    ...tls,
  ]);
  try {
    await eventually(() => expect(emulator.seen.stderr).toContain('Running on'));
    const name = await fleet.machineWith(
      { url: `https://127.0.0.1:${port}`, username: 'any', password: 'any' },
      { deviceID },
    );
    await fleet.becomes('mop', await fleet.hardReboot(name), { status: { phase: 'Complete' } });
    expect(emulator.seen.stderr.match(/POST \S+ComputerSystem.Reset .* 204/g)).toHaveLength(2);
  } finally {
    await (emulator.child.kill(), emulator.ended);
  }
});
