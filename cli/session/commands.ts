import type { Command } from 'commander'
import { expiresHelp, withResult, yesOption } from '../command-options.ts'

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
    .option('--expires <when>', expiresHelp, '30d')
    .option(...yesOption)
  const write = withResult(session.command('export'), async (path, out, options) =>
    (await import('./export.ts')).exportSession(path, out, options, buildFolder),
  )
    .description('write what "session share" would upload to a file')
    .argument(...file)
    .argument('<out>', 'a name that ends in .html, .md or .json')
    .option('--overwrite', 'replace a file that is not an earlier export')
  for (const command of [share, write]) {
    command
      .option('--redact <text>', 'also remove this text, in any letter case; may be repeated', collect)
      .option('--keep <text>', 'leave this text in, though it looks like a secret; may be repeated', collect)
      .option('--include-images', 'keep images, which cannot be scanned for secrets')
      .option('--include-system-prompts', 'keep the system prompts, and the requests that skills expand to')
  }
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}
