// The flags that set feature gates, settings and fakes.
import { type Command, Option } from 'commander';
import { collect, commaList } from './options.js';

export function fakeOption(): Option {
  return new Option(
    '--fake <a,b>',
    'the Effects that their models are to play, in place of the outside system',
  ).argParser(commaList);
}

export function setOption(): Option {
  return new Option('--set <controller.setting=value>', 'change a setting; may be repeated').argParser(collect);
}

export function addConfigurationFlags(command: Command): Command {
  return command
    .option('--feature-gates <Gate=true,...>', 'fix the value of feature gates', collect)
    .addOption(setOption());
}
