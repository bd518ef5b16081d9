/** One word of a command line, safe from systemd's splitting, escapes, specifiers and variables. */
function quoted(word: string, index: number): string {
  const escaped = [...word].map((character) => {
    if (character < ' ') return `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
    if (character === '"' || character === '\\') return `\\${character}`;
    // Variables are not expanded in the program's own path.
    return character === '%' || (character === '$' && index > 0) ? character + character : character;
  });
  return /^[\w=:,./@+-]+$/.test(word) ? word : `"${escaped.join('')}"`;
}

/** The service that keeps an agent running. */
export function systemdUnitOf(name: string, argv: readonly string[]): string {
  return `[Unit]
Description=Interlock agent ${name}
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=${argv.map(quoted).join(' ')}
Restart=always
RestartSec=5
# SIGTERM goes to the agent alone, so that it does not take its own commands' ends for failures.
KillMode=mixed

[Install]
WantedBy=multi-user.target
`;
}
