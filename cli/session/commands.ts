import type { Command } from 'commander'
import { withResult } from '../command-options.ts'

const file = ['<file>', 'what "/export out.json" wrote in wld, which is never changed'] as const

export function addSessionCommands(program: Command, buildFolder: string): void {
  const session = program.command('session').description('share or export a Session without its secrets')
  const share = withResult(session.command('share'), async (path, options) =>
    (await import('./share.ts')).share(path, options),
  )
    .description('redact a Session, encrypt it, upload it and print its link')
    .argument(...file)
    .option(
      '--server <url>',
      "the server (default: planServerUrl in wld's home settings, else the connected one, else a local one)",
    )
    .option('--expires <when>', 'delete it after 12h or 2w, at a date such as 2030-01-31, or "never"', '30d')
    .option('-y, --yes', 'do not ask first')
  const write = withResult(session.command('export'), async (path, out, options) =>
    (await import('./export.ts')).exportSession(path, out, options, buildFolder),
  )
    .description('write what `session share` would upload to a file')
    .argument(...file)
    .argument('<out>', 'a name that ends in .html, .md or .json')
  for (const command of [share, write]) {
    command
      .option('--redact <text>', 'also remove this text, in any letter case; can be repeated', collect)
      .option('--include-images', 'keep images, which cannot be scanned for secrets')
      .option('--include-system-prompts', 'keep the system prompts')
  }
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}
