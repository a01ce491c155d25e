import type { Command } from 'commander'
import { configJsonSchema } from '../cli/config/json-schema.ts'
import { type SettingKey, settingKeys, settings, variableOf } from '../cli/config/settings.ts'
import { createProgram } from '../cli/program.ts'
import { formatBytes } from '../protocol/sizes.ts'

/** The files that are made from the declarations of settings and commands, by path. */
export function generatedDocs(): Record<string, string> {
  return {
    'config.schema.json': `${JSON.stringify(configJsonSchema(), null, 2)}\n`,
    'docs/settings.md': settingsPage(),
    'docs/cli.md': commandsPage(),
  }
}

const code = (text: unknown): string => `\`${text}\``

function page(title: string, parts: string[]): string {
  const notice = '<!-- Written by `npm run docs`. Change the declarations in cli/, not this file. -->'
  return `${[`# ${title}`, notice, ...parts].join('\n\n')}\n`
}

/** Writes a Markdown table with its columns lined up, as the formatter wants it. */
function table(heads: string[], rows: string[][]): string {
  const body = rows.map((cells) => cells.map((cell) => cell.replaceAll('|', '\\|')))
  const widths = heads.map((head, column) => Math.max(head.length, ...body.map((cells) => cells[column]?.length ?? 0)))
  const line = (cells: string[]): string => `| ${cells.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join(' | ')} |`
  return [heads, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n')
}

function settingsPage(): string {
  const aliases = settingKeys.flatMap((key) => {
    const names = settings[key].aliases
    return names ? [[code(key), names.map(code).join(', ')]] : []
  })
  return page('Settings', [
    '```sh\nPLANHOUSE_RETENTION_DAYS=90 planhouse serve\nplanhouse config get   # each value and its source, with secrets masked\n```',
    `Later wins: the default, \`config.jsonc\`, the environment, a flag. A secret's variable with \`_FILE\` added names a file
that holds it.`,
    table(['Key and variable', 'Default', 'Meaning'], settingKeys.map(settingRow)),
    '## The file',
    `\`config.jsonc\` lies in the home folder, or where \`--config\` says. It may have comments and trailing commas. For
completion in an editor, point \`$schema\` at [config.schema.json](../config.schema.json).`,
    '```jsonc\n{\n  "publicUrl": "https://plans.example.com",\n  "retentionDays": 90 // after the last write\n}\n```',
    'A bad key, value or `PLANHOUSE_` variable stops start-up. SIGHUP reloads the file, unless it is bad.',
    '## The home folder',
    'It holds the private database, `config.jsonc` and the keys of shared files. The first that applies is taken:',
    table(
      ['When', 'Folder'],
      [
        ['`PLANHOUSE_HOME` is set', 'That folder'],
        ['`RUNWIELD_REMOTE_DB_PATH` or `RUNWIELD_WORKSPACE_REMOTE_DB_PATH` is set', 'The folder of that file'],
        ['In the image', '`/data`'],
        ['As root', '`/var/lib/planhouse`'],
        ['Otherwise', '`~/.planhouse`'],
      ],
    ),
    "## A Plan Server's variables",
    "These count where Planhouse's own variable is not set, the first before the second.",
    table(['Key', 'Variables'], aliases),
  ])
}

function settingRow(key: SettingKey): string[] {
  const { description, default: value, secret, needsRestart } = settings[key]
  const size = key.endsWith('Bytes') ? ` (${formatBytes(Number(value))})` : ''
  const notes = [description, secret && 'Secret.', needsRestart && 'Needs a restart.']
  return [
    `${code(key)}<br>${code(variableOf(key))}`,
    String(value ?? '') === '' ? 'unset' : code(value) + size,
    notes.filter(Boolean).join(' '),
  ]
}

function commandsPage(): string {
  const groups = new Map<string, Command[]>()
  for (const command of createProgram('').commands) {
    groups.set(command.helpGroup(), [...(groups.get(command.helpGroup()) ?? []), ...runnable(command)])
  }
  return page('Commands', [
    `Results go to stdout, and progress and errors to stderr. A failure exits with 1 and names its cause.
\`planhouse COMMAND --help\` lists a command's options. These mean the same wherever they are taken:`,
    table(
      ['Option', 'Means'],
      [
        ['`--json`', 'Print the result as JSON'],
        ['`-y`, `--yes`', 'Do not ask first'],
        ['`--overwrite`', 'Replace a file or database that holds something else'],
      ],
    ),
    ...Array.from(
      groups,
      ([group, commands]) => `## ${group.replace(/:$/, '')}\n\n${commands.map(commandLine).join('\n')}`,
    ),
  ])
}

/** A command that only gathers others, with no options of its own, has nothing to add to them. */
function runnable(command: Command): Command[] {
  const own = command.commands.length === 0 || command.options.length > 0 ? [command] : []
  return [...own, ...command.commands.flatMap(runnable)]
}

function commandLine(command: Command): string {
  const wordsOf = ({ parent }: Command, name: string): string =>
    parent?.parent ? wordsOf(parent, `${parent.name()} ${name}`) : name
  const usage = command
    .usage()
    .replace(/\[(options|command)\]/g, '')
    .trim()
  return `- ${code(`${wordsOf(command, command.name())} ${usage}`.trim())}: ${command.description()}`
}
